# Written by scripts/write_stubs.py.
from typing import Any

from google.protobuf.internal import containers as c
from google.protobuf.message import Message

class _Message(Message):
    def __init__(self, **fields: Any) -> None: ...

class ApiDef(_Message):
    class Endpoint(_Message):
        name: str
        deprecated: bool
        deprecation_version: int

    class Arg(_Message):
        name: str
        rename_to: str
        description: str

    class Attr(_Message):
        name: str
        rename_to: str
        default_value: AttrValue
        description: str

    graph_op_name: str
    deprecation_message: str
    deprecation_version: int
    visibility: int
    endpoint: c.RepeatedCompositeFieldContainer[ApiDef.Endpoint]
    in_arg: c.RepeatedCompositeFieldContainer[ApiDef.Arg]
    out_arg: c.RepeatedCompositeFieldContainer[ApiDef.Arg]
    arg_order: c.RepeatedScalarFieldContainer[str]
    attr: c.RepeatedCompositeFieldContainer[ApiDef.Attr]
    summary: str
    description: str
    description_prefix: str
    description_suffix: str

class ApiDefs(_Message):
    op: c.RepeatedCompositeFieldContainer[ApiDef]

class AttrValue(_Message):
    class ListValue(_Message):
        s: c.RepeatedScalarFieldContainer[bytes]
        i: c.RepeatedScalarFieldContainer[int]
        f: c.RepeatedScalarFieldContainer[float]
        b: c.RepeatedScalarFieldContainer[bool]
        type: c.RepeatedScalarFieldContainer[int]
        shape: c.RepeatedCompositeFieldContainer[TensorShapeProto]
        tensor: c.RepeatedCompositeFieldContainer[TensorProto]
        func: c.RepeatedCompositeFieldContainer[NameAttrList]

    s: bytes
    i: int
    f: float
    b: bool
    type: int
    shape: TensorShapeProto
    tensor: TensorProto
    list: AttrValue.ListValue
    func: NameAttrList
    placeholder: str

class FunctionDef(_Message):
    class ArgAttrs(_Message):
        attr: c.MessageMap[str, AttrValue]

    signature: OpDef
    attr: c.MessageMap[str, AttrValue]
    arg_attr: c.MessageMap[int, FunctionDef.ArgAttrs]
    resource_arg_unique_id: c.ScalarMap[int, int]
    node_def: c.RepeatedCompositeFieldContainer[NodeDef]
    ret: c.ScalarMap[str, str]
    control_ret: c.ScalarMap[str, str]

class FunctionDefLibrary(_Message):
    function: c.RepeatedCompositeFieldContainer[FunctionDef]
    gradient: c.RepeatedCompositeFieldContainer[GradientDef]
    registered_gradients: c.RepeatedCompositeFieldContainer[Message]

class GradientDef(_Message):
    function_name: str
    gradient_func: str

class GraphDef(_Message):
    node: c.RepeatedCompositeFieldContainer[NodeDef]
    versions: VersionDef
    version: int
    library: FunctionDefLibrary
    debug_info: Message

class MetaGraphDef(_Message):
    class MetaInfoDef(_Message):
        meta_graph_version: str
        stripped_op_list: OpList
        any_info: Message
        tags: c.RepeatedScalarFieldContainer[str]
        tensorflow_version: str
        tensorflow_git_version: str
        stripped_default_attrs: bool
        function_aliases: c.ScalarMap[str, str]

    meta_info_def: MetaGraphDef.MetaInfoDef
    graph_def: GraphDef
    saver_def: Message
    collection_def: c.MessageMap[str, Message]
    signature_def: c.MessageMap[str, SignatureDef]
    asset_file_def: c.RepeatedCompositeFieldContainer[Message]
    object_graph_def: Message

class NameAttrList(_Message):
    name: str
    attr: c.MessageMap[str, AttrValue]

class NodeDef(_Message):
    class ExperimentalDebugInfo(_Message):
        original_node_names: c.RepeatedScalarFieldContainer[str]
        original_func_names: c.RepeatedScalarFieldContainer[str]

    name: str
    op: str
    input: c.RepeatedScalarFieldContainer[str]
    device: str
    attr: c.MessageMap[str, AttrValue]
    experimental_debug_info: NodeDef.ExperimentalDebugInfo
    experimental_type: Message

class OpDef(_Message):
    class ArgDef(_Message):
        name: str
        description: str
        type: int
        type_attr: str
        number_attr: str
        type_list_attr: str
        handle_data: c.RepeatedCompositeFieldContainer[Message]
        is_ref: bool
        experimental_full_type: Message

    class AttrDef(_Message):
        name: str
        type: str
        default_value: AttrValue
        description: str
        has_minimum: bool
        minimum: int
        allowed_values: AttrValue

    name: str
    input_arg: c.RepeatedCompositeFieldContainer[OpDef.ArgDef]
    output_arg: c.RepeatedCompositeFieldContainer[OpDef.ArgDef]
    control_output: c.RepeatedScalarFieldContainer[str]
    attr: c.RepeatedCompositeFieldContainer[OpDef.AttrDef]
    deprecation: OpDeprecation
    summary: str
    description: str
    is_commutative: bool
    is_aggregate: bool
    is_stateful: bool
    allows_uninitialized_input: bool
    is_distributed_communication: bool

class OpDeprecation(_Message):
    version: int
    explanation: str

class OpList(_Message):
    op: c.RepeatedCompositeFieldContainer[OpDef]

class SavedModel(_Message):
    saved_model_schema_version: int
    meta_graphs: c.RepeatedCompositeFieldContainer[MetaGraphDef]

class SignatureDef(_Message):
    inputs: c.MessageMap[str, TensorInfo]
    outputs: c.MessageMap[str, TensorInfo]
    method_name: str
    defaults: c.MessageMap[str, TensorProto]

class TensorInfo(_Message):
    class CooSparse(_Message):
        values_tensor_name: str
        indices_tensor_name: str
        dense_shape_tensor_name: str

    class CompositeTensor(_Message):
        type_spec: Message
        components: c.RepeatedCompositeFieldContainer[TensorInfo]

    name: str
    coo_sparse: TensorInfo.CooSparse
    composite_tensor: TensorInfo.CompositeTensor
    dtype: int
    tensor_shape: TensorShapeProto

class TensorProto(_Message):
    dtype: int
    tensor_shape: TensorShapeProto
    version_number: int
    tensor_content: bytes
    half_val: c.RepeatedScalarFieldContainer[int]
    float_val: c.RepeatedScalarFieldContainer[float]
    double_val: c.RepeatedScalarFieldContainer[float]
    int_val: c.RepeatedScalarFieldContainer[int]
    string_val: c.RepeatedScalarFieldContainer[bytes]
    scomplex_val: c.RepeatedScalarFieldContainer[float]
    int64_val: c.RepeatedScalarFieldContainer[int]
    bool_val: c.RepeatedScalarFieldContainer[bool]
    dcomplex_val: c.RepeatedScalarFieldContainer[float]
    resource_handle_val: c.RepeatedCompositeFieldContainer[Message]
    variant_val: c.RepeatedCompositeFieldContainer[Message]
    uint32_val: c.RepeatedScalarFieldContainer[int]
    uint64_val: c.RepeatedScalarFieldContainer[int]
    float8_val: bytes

class TensorShapeProto(_Message):
    class Dim(_Message):
        size: int
        name: str

    dim: c.RepeatedCompositeFieldContainer[TensorShapeProto.Dim]
    unknown_rank: bool

class VersionDef(_Message):
    producer: int
    min_consumer: int
    bad_consumers: c.RepeatedScalarFieldContainer[int]
