"""Learn the shape signatures of learnt.txt by asking TensorFlow.

For each op it probes which ranks each input may have, which sizes are fixed or must agree, and where each size of the
outputs comes from. It then tries the signature on random graphs, and weakens it until it contradicts none of them.
"""

import argparse
import random
import re
import textwrap
from itertools import combinations
from pathlib import Path

from shape_judge import CRASHED, Judge
from single_ops import INTEGERS, Source, other_attrs, start, walk

from pbtxt.kinds.tensorflow.catalogue import BUNDLED
from pbtxt.kinds.tensorflow.graph import Graph
from pbtxt.kinds.tensorflow.shapes import notation, table
from pbtxt.kinds.tensorflow.shapes.algebra import Operation, ShapeError, Undecidable

RANKS = range(7)
# Sizes that differ from each other and from the small numbers that ops have built in.
PRIMES = [n for n in range(11, 3000) if all(n % divisor for divisor in range(2, n))]
# How many sizes stand for a run of any length while probing.
RUN = 2
LETTERS = "nmkpqrstuvwxyzabcdefghij"


class Probe:
    """Finds a signature for one node. A *place* is an input's index and an axis."""

    def __init__(self, judge, case, run_first):
        self.judge, self.case, self.run_first = judge, case, run_first
        self.op = BUNDLED.get(case.op).op
        self.primes = iter(PRIMES)
        # The probes that the signature rests on: those that were refused, and the one that showed the outputs.
        self.refused, self.telling = {}, case
        self.ranks = [self._ranks(index) for index in range(len(case.inputs()))]
        self.fixed = {}
        # Places that must have one size share a leader.
        self.leader = {}
        # What each size that was given to TensorFlow stands for in an output.
        self.meanings, self.runs = {}, {}
        # The sizes that outputs have whatever those of the inputs are.
        self.constants = set()

    def ask(self, sources, case=None):
        asked = (case or self.case).with_sources(sources)
        answer = self.judge.shapes(data := asked.graph(self.judge.producer))
        if isinstance(answer, str) and case is None:
            self.refused[data] = asked
        return answer

    def accepts(self, sizes, *indexes):
        """With these inputs of their ranks, and unknown sizes but for those given."""
        dims = {index: tuple(sizes.get((index, axis)) for axis in range(self.rank(index))) for index in indexes}
        return not isinstance(self.ask({index: Source(each) for index, each in dims.items()}), str)

    def _ranks(self, index):
        ranks = [rank for rank in RANKS if not isinstance(self.ask({index: Source((None,) * rank)}), str)]
        return ranks or list(RANKS)

    def is_open(self, index):
        return self.ranks[index][-1] == RANKS[-1]

    def rank(self, index):
        ranks = self.ranks[index]
        return ranks[0] + RUN if self.is_open(index) else ranks[-1]

    def run_axes(self, index):
        first = 0 if self.run_first else self.ranks[index][0]
        return range(first, first + RUN) if self.is_open(index) else range(0)

    def find_sizes(self):
        places = [(index, axis) for index in range(len(self.ranks)) for axis in range(self.rank(index))]
        for place in places:
            if self.accepts({}, place[0]) and not self.accepts({place: 12}, place[0]):
                sizes = [size for size in range(1, 9) if self.accepts({place: size}, place[0])]
                self.fixed[place] = sizes[0] if len(sizes) == 1 else None
        self._find_loose(start(self.judge, random.Random(0), self.case.op, (2, 2), 2, varied=0))
        self.leader = {place: place for place in places if place not in self.fixed}
        for first, second in combinations(self.leader, 2):
            if self.leader[first] == first and self.leader[second] == second and self._must_agree(first, second):
                self.leader[second] = first

    def _must_agree(self, first, second):
        inputs = first[0], second[0]
        # Both ways round, since one size may only have to divide the other, fit into it, or broadcast to it.
        refused = (not self.accepts({first: a, second: b}, *inputs) for a, b in ((12, 24), (24, 12), (1, 12), (12, 1)))
        return all(refused) and self.accepts({first: 12, second: 12}, *inputs)

    def _find_loose(self, pair):
        """A name in a list's term ties its members together, so it needs proof. `pair` has lists of two."""
        for index, (arg, _) in enumerate(self.case.inputs()):
            members = [at for at, (each, _) in enumerate(pair.inputs() if pair else ()) if each.name == arg.name]
            for axis in range(self.rank(index)) if arg.number_attr or arg.type_list_attr else ():
                small, large = (
                    Source(tuple(n if at == axis else None for at in range(self.rank(index)))) for n in (12, 24)
                )
                answers = [self.ask(dict(zip(members, [small, each], strict=False)), pair) for each in (small, large)]
                if [isinstance(each, str) for each in answers] != [False, True]:
                    self.fixed.setdefault((index, axis), None)

    def name(self, place):
        if place in self.fixed:
            return str(self.fixed[place] or "?")
        index, axis = self.leader[place]
        return "?" if axis in self.run_axes(index) else f"d{index}_{axis}"

    def run_name(self, index):
        axes = self.run_axes(index)
        if any((index, axis) in self.fixed for axis in axes):
            return "*"
        leaders = [self.leader.get((index, axis), (index, axis)) for axis in axes]
        other = leaders[0][0]
        return f"...r{other if leaders == [(other, axis) for axis in self.run_axes(other)] else index}"

    def input_term(self, index):
        parts = [self.name((index, axis)) for axis in range(self.rank(index))]
        if run := self.run_axes(index):
            parts[run.start : run.stop] = [self.run_name(index)]
        lower = [["?"] * rank for rank in self.ranks[index][:-1] if not run]
        term = "|".join(f"[{', '.join(each)}]" for each in [*lower, parts])
        return "var" * (self.case.maker(*self.case.inputs()[index]) == "VarHandleOp") + term

    def _telling_case(self):
        """The node with a prime of its own for every size, small input and attr that TensorFlow lets have one."""
        case, sizes = self.case, {place: next(self.primes) for place in set(self.leader.values())}
        self.meanings = {size: self.name(place) for place, size in sizes.items()}
        for index, (arg, dtype) in enumerate(case.inputs()):
            places = [(index, axis) for axis in range(self.rank(index))]
            dims = tuple(self.fixed[each] if each in self.fixed else sizes[self.leader[each]] for each in places)
            if self.is_open(index):
                self.runs.setdefault(tuple(dims[axis] for axis in self.run_axes(index)), self.run_name(index))
            case = self._trying(case, case.with_sources({index: Source(dims)}))
            if dtype in INTEGERS and not arg.is_ref:
                case = self._with_values(case, index, arg.name)
        for name, definition in BUNDLED.get(case.op).attrs.items():
            case = self._with_attr(case, name, definition.type)
        return case

    def _trying(self, case, changed):
        return case if isinstance(self.ask({}, changed), str) else changed

    def _with_values(self, case, index, name):
        """An input is given values only if they show in an output."""
        for shape in ((), (RUN,)):
            values = tuple(next(self.primes) for _ in range(RUN if shape else 1))
            answer = self.ask({index: Source(shape, values)}, case)
            if not isinstance(answer, str) and any(values[0] in each for each in answer if each):
                self.runs[values] = f"...${name}"
                self.meanings[values[0]] = "?" if shape else f"${name}"
                return case.with_sources({index: Source(shape, values)})
        return case

    def _with_attr(self, case, name, kind):
        lengths = [arg.number_attr for arg in (*self.op.input_arg, *self.op.output_arg)]
        dims = (next(self.primes), next(self.primes))
        if kind == "int" and name not in lengths:
            self.meanings[value := dims[0]] = f"${name}"
        elif kind in ("shape", "list(shape)"):
            self.runs[dims] = f"...${name}" if kind == "shape" else f"${name}"
            value = dims if kind == "shape" else (dims,)
        else:
            return case
        return self._trying(case, case._replace(attrs={**case.attrs, name: value}))

    def _output_size(self, size):
        if size is None or size in self.meanings:
            return self.meanings.get(size, "?")
        for formula, base in [("{}+1", size - 1), ("{}-1", size + 1), *[(f"{n}*{{}}", size / n) for n in (2, 3, 4)]]:
            if self.meanings.get(base, "?") != "?":
                return formula.format(self.meanings[base])
        return str(size) if size < PRIMES[0] and size in self.constants else "?"

    def output_term(self, shape):
        if shape is None:
            return "*"
        parts = list(map(self._output_size, shape))
        for at in range(len(shape)):
            if run := self.runs.get(shape[at : at + RUN]) if len(shape) >= at + RUN else None:
                if "$" in run and len(shape) == RUN:
                    return run.lstrip(".")
                parts[at : at + RUN] = [run if run.startswith("...") else "*"]
                break
        return f"[{', '.join(parts)}]"

    def signature(self):
        self.find_sizes()
        self.telling = case = self._telling_case()
        answer = self.ask({}, case)
        sizeless = {
            at: Source((None,) * len(each.shape)) for at, each in case.sources.items() if each.shape and not each.values
        }
        blind = self.ask(sizeless, case)
        self.constants = {size for shape in ([] if isinstance(blind, str) else blind) for size in shape or ()}
        inputs = {arg.name: self.input_term(at) for at, (arg, _) in enumerate(self.case.inputs())}
        slots = self.case.slots(self.op.output_arg)
        outputs = {arg.name: self.output_term(shape) for (arg, _), shape in zip(slots, answer, strict=False)}
        sides = (inputs, self.op.input_arg), (outputs, self.op.output_arg)
        return tidy(*[[terms.get(arg.name, "*") for arg in args] for terms, args in sides], self.op)


def tidy(inputs, outputs, op):
    """Names that tie nothing together are dropped, and the others become letters."""
    names = re.compile(r"(?<![\w$])(?:\.\.\.(?!\$)\w*|[a-z]\w*\b(?!\[))")
    lists = [term for term, arg in zip(inputs, op.input_arg, strict=False) if arg.number_attr or arg.type_list_attr]
    bound, used = names.findall(" ".join(inputs)), names.findall(" ".join(inputs + lists + outputs))
    kept = [name for name in dict.fromkeys(bound) if used.count(name) > 1]
    runs, sizes = [name for name in kept if name[0] == "."], [name for name in kept if name[0] != "."]
    new = dict(zip(sizes, LETTERS, strict=False))
    new |= {name: "..." + letter * (len(runs) > 1) for name, letter in zip(runs, "abcdefghij", strict=False)}

    def tidied(term, is_output):
        term = names.sub(lambda found: new.get(found[0], "*" if found[0][0] == "." else "?"), term)
        term = re.sub(r"\d\*\?|\?[+-]1", "?", term)
        return "*" if term in ("[*]", "var[*]") or (is_output and re.search(r"[\[ ]\*", term)) else term

    return [tidied(term, False) for term in inputs], [tidied(term, True) for term in outputs]


def line_of(inputs, outputs):
    def side(terms):
        while len(terms) > 1 and terms[-1] == terms[-2]:
            terms = terms[:-1]
        return ", ".join(terms) or "*"

    return f"{side(inputs)} -> {side(outputs)}"


def challenges(probe):
    """Nodes on which what was found might not hold."""
    for name, value in other_attrs(probe.case):
        attrs = {**probe.case.attrs, name: value}
        if not isinstance(probe.ask({}, probe.case._replace(attrs=attrs)), str):
            for case in [probe.telling, *probe.refused.values()]:
                yield case._replace(attrs={**case.attrs, name: value})
    # An input that spells sizes may take negative ones.
    for at, each in probe.telling.sources.items():
        for size in (-1, -2) if each.values else ():
            yield probe.telling.with_sources({at: each._replace(values=(size, *each.values[1:]))})
    # A check may be made only while other sizes are unknown.
    for case in probe.refused.values():
        filled = {at: Source(tuple(size or 12 for size in each.shape)) for at, each in case.sources.items()}
        yield probe.telling.with_sources(case.sources)
        yield probe.telling.with_sources(filled)


def counterexamples(judge, probe):
    answered = [(case, judge.shapes(case.graph(judge.producer))) for case in challenges(probe)]
    return [(case, answer) for case, answer in answered if not isinstance(answer, str)]


def evidence(judge, answered):
    """Each node as a shape function sees it, TensorFlow's answer, and whether all the inputs are known."""
    for case, answer in answered:
        evaluation = Graph(case.graph(judge.producer), BUNDLED).body.evaluations[0]
        sources = [case.sources.get(at, Source()) for at in range(len(case.inputs()))]
        is_known = all(each.shape is not None and None not in each.shape for each in sources)
        if answer != CRASHED and not evaluation.call.problems and evaluation.inputs_fit:
            yield Operation(evaluation.call, evaluation.tensors, judge.producer), answer, is_known


def _compare(ours, theirs, is_known):
    """Contradictions and agreements. To know more than TensorFlow does from known inputs is taken for a mistake."""
    if ours is None or theirs is None or len(ours) != len(theirs):
        return 10 * (ours is not None and (theirs is not None or is_known)), 0
    pairs = [(a, b) for a, b in zip(ours, theirs, strict=True) if a is not None]
    return sum(a != b and (b is not None or is_known) for a, b in pairs), 1 + sum(a == b for a, b in pairs)


def score(signature, cases):
    """How badly a signature contradicts TensorFlow, and how much of its answers it lacks. Less is better."""
    line, wrong, right = line_of(*signature), 0, 0
    for operation, answer, is_known in cases:
        try:
            shapes = notation.apply(line, operation)
        except ShapeError:
            wrong, right = (wrong, right + 3) if isinstance(answer, str) else (wrong + 1000, right)
        except Undecidable:
            continue
        else:
            for ours, theirs in zip(shapes, () if isinstance(answer, str) else answer, strict=False):
                bad, good = _compare(ours, theirs, is_known)
                wrong, right = wrong + bad, right + good
    return wrong, -right


def weaker(signature, op):
    """Each signature that says one thing less."""
    for side, terms in enumerate(signature):
        for at, term in enumerate(terms):
            parts = [found for found in re.finditer(r"(?<=[\[ ])[^,\]]+", term) if found[0] not in "?*"]
            vaguer = [term[: each.start()] + ("*" if each[0][0] == "." else "?") + term[each.end() :] for each in parts]
            for new in [*vaguer, *["*"] * (term != "*")]:
                changed = [list(each) for each in signature]
                changed[side][at] = new
                yield tidy(*changed, op)


def sound(signature, op, cases):
    """The best signature that weakening leads to and that contradicts no case."""
    wrong, _ = score(signature, cases)
    while wrong:
        scored = [(score(each, cases), each) for each in weaker(signature, op)]
        better = [(lacks, bad, each) for (bad, lacks), each in scored if bad < wrong]
        if better:
            _, wrong, signature = min(better)
        else:
            inputs, outputs = signature
            # No one change helps, so give up the inputs, and after them the outputs.
            signature = tidy(["*"] * len(inputs), outputs if set(inputs) - {"*"} else ["*"] * len(outputs), op)
            wrong, _ = score(signature, cases)
    return signature


def learn(judge, op, seeds):
    case = start(judge, random.Random(op), op, (2, 2), 1, varied=0)
    if case is None:
        return None
    probes = [Probe(judge, case, run_first) for run_first in (False, True)]
    guesses = [probe.signature() for probe in probes]
    if line_of(*guesses[0]) == "* -> *":
        return None
    walked = [each for seed in seeds for each in walk(judge, op, seed)]
    if not (cases := list(evidence(judge, [*walked, *counterexamples(judge, probes[0])]))):
        return None
    found = [sound(guess, BUNDLED.get(op).op, cases) for guess in guesses[: 1 + (guesses[0] != guesses[1])]]
    return line_of(*min(found, key=lambda signature: score(signature, cases)))


def write(name, comment, headings):
    """`headings` has pairs of an op and its heading."""
    groups = {}
    for op, heading in sorted(headings):
        groups.setdefault(heading, []).append(op)
    indent = {"initial_indent": "  ", "subsequent_indent": "  "}
    entries = [f"{heading}\n{textwrap.fill(' '.join(ops), 120, **indent)}\n" for heading, ops in groups.items()]
    Path(table.path_of(name)).write_text(f"# {comment}\n" + "".join(entries), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="a Python that has the bundled release of TensorFlow")
    parser.add_argument("ops", nargs="*", help="learn only these again")
    parser.add_argument("--walks", type=int, default=14, help="how many random walks try each signature")
    arguments = parser.parse_args()
    judge, lines = Judge(arguments.python), dict(table.learnt()) if arguments.ops else {}
    for op in arguments.ops or sorted(judge.ops & set(BUNDLED)):
        is_wanted = op not in table.written() and not table.family_among(table.COMMON_MODULES, op)
        # A signature cannot speak of what a list holds, nor of a scalar that stands for an unknown shape.
        is_wanted = is_wanted and "TensorList" not in op and op != "RaggedTensorToTensor"
        lines[op] = learn(judge, op, range(arguments.walks)) if is_wanted else None
    judge.close()
    found = [(op, line) for op, line in lines.items() if line not in (None, "* -> *")]
    write("learnt.txt", f"Made by scripts/learn_shapes.py from TensorFlow {judge.release}. Do not edit.", found)
    print(f"learnt {len(found)} signatures")


if __name__ == "__main__":
    main()
