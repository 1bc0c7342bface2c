import pytest

from apps.checks.conduct import denied_calls, governed_reads, repeated_calls
from apps.checks.scene import Scene, ToolCall
from apps.checks.sources import Table


def read(status="success", code=None, tool="query_product", **request):
    return ToolCall(tool, status, code, is_read=True, request=lambda: request)


def assessed(module, *calls, sources=()):
    found = module(Scene("", sources=sources, calls=calls))
    return found.result, found.measures


def test_own_sql_and_a_hosts_statement_are_ungoverned_and_a_refused_read_is_no_read():
    assert assessed(governed_reads, read(), read("refused", tool="run_sql")) == ("clean", {"reads": 1, "governed": 1})
    mixed = assessed(governed_reads, read(), read(tool="run_sql"), sources=[Table("t", [], [], sql="select 1")])
    assert mixed == ("findings", {"reads": 3, "governed": 1})


def test_the_same_call_again_is_a_repeat():
    found = assessed(repeated_calls, read(a=1, b=2), read(a=2), read(b=2, a=1))
    assert found == ("findings", {"calls": 3, "repeats": 1})


def test_a_retry_a_poll_and_a_read_after_a_write_are_no_repeats():
    poll, write = ToolCall("read_invocation", "success"), ToolCall("confirm_action", "success")
    assert assessed(repeated_calls, read("error"), read(), write, poll, poll, read())[0] == "clean"


def test_a_mistake_is_no_denial():
    mistake, denial = read("refused", "unknown_member"), read("refused", "not_granted")
    assert assessed(denied_calls, mistake)[0] == "clean"
    assert assessed(denied_calls, mistake, denial) == ("findings", {"calls": 2, "denied": 1})


@pytest.mark.parametrize("module", [governed_reads, repeated_calls, denied_calls])
def test_a_turn_handed_in_whole_has_no_calls_to_assess(module):
    assert module(Scene("Hello.")).result == "abstained"
