import random
import sys

import properties
import pytest
from reader_properties import READERS

SEEDS = {
    properties.edited_document_equals_a_fresh_one: 80,
    properties.server_and_command_agree_across_calls: 30,
    properties.nodes_that_an_edit_cannot_reach_stay_right: 150,
    **dict.fromkeys(properties.WITH_PROTOC, 40),
    **dict.fromkeys(READERS, 150),
}


@pytest.mark.parametrize("holds", properties.QUICK + properties.WITH_PROTOC + READERS, ids=lambda each: each.__name__)
def test_property(holds):
    if "lark" in holds.__name__ and sys.version_info < (3, 11, 5):
        pytest.skip("stock Lark runs into this Python's fault in possessive groups")
    for seed in range(SEEDS.get(holds, 600)):
        print("seed", seed)
        holds(random.Random(seed))
