"""Each case also runs against the real txtpbfmt, if that is installed."""

import shutil
import subprocess

import pytest

TEXT = "b:1\na:{c:'\"'}\nn{id:2}\nn{id:1}\n"
TIDY = 'b: 1\na: { c: "\\"" }\nn { id: 2 }\nn { id: 1 }\n'


@pytest.fixture(params=["ours", "theirs"])
def txtpbfmt(request, run):
    if request.param == "theirs" and not shutil.which("txtpbfmt"):
        pytest.skip("txtpbfmt is not installed")

    def status_and_output(*arguments, stdin=""):
        if request.param == "ours":
            result = run("txtpbfmt", *arguments, stdin=stdin)
        else:
            command = ["txtpbfmt", "-logtostderr", *arguments]
            result = subprocess.run(command, input=stdin.encode(), capture_output=True, check=False)
        return result.returncode, result.stdout.decode()

    return status_and_output


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], TIDY),
        (["-dry_run", "--stdin_display_path", "x.txtpb", "-v=0", "-logtostderr"], TIDY),
        (["-skip_all_colons"], TIDY.replace("a:", "a")),
        (["--skip_all_colons=false", "--"], TIDY),
        (["--smart_quotes=1"], TIDY.replace('"\\""', "'\"'")),
        (["-sort_repeated_fields_by_subfield", "x.y,n.id"], TIDY.replace("2 }\nn { id: 1", "1 }\nn { id: 2")),
        (["-wrap_strings_at_column=80", "-sort_repeated_fields_by_subfield="], TIDY),
    ],
)
def test_without_a_file_it_reads_standard_input(txtpbfmt, write, flags, expected):
    bystander = write("a.txtpb", TEXT)
    assert (txtpbfmt(*flags, stdin=TEXT), bystander.read_text()) == ((0, expected), TEXT)


def test_files_are_rewritten_unless_it_is_a_dry_run(txtpbfmt, write):
    messy, tidy = write("messy", TEXT), write("tidy", TIDY)
    assert (txtpbfmt("-dry_run", messy, tidy), messy.read_text()) == ((0, TIDY + "\n"), TEXT)
    assert (txtpbfmt(messy, tidy), messy.read_text()) == ((0, ""), TIDY)


def test_a_failure_is_status_one_and_a_bad_flag_two(txtpbfmt, write):
    messy = write("messy", TEXT)
    assert (txtpbfmt("gone", write("bad", 'a: "x'), messy)[0], messy.read_text()) == (1, TIDY)
    assert [txtpbfmt(each)[0] for each in (".", "-nope", "-dry_run=maybe", "-wrap_strings_at_column=x")] == [1, 2, 2, 2]
    assert txtpbfmt(stdin='a: "x') == (1, "")
