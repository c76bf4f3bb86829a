"""Generators of text format, valid and spoiled, for property tests."""

SCALARS = [
    '"x"', '"scope/name"', '""', "'single'", "'say \"hi\"'", '"it\\\'s"', '"a\\nb\\001\\x7f\\u00e9"', '"# { % }"',
    '"é😀"', '"C:\\temp"', '"a: "', "0", "-7", "1.5", "1e-3f", ".5", "0x1F", "017", "true", "DT_FLOAT", "inf", "-inf",
    '"{"',
]  # fmt: skip
NAMES = ["a", "b", "key", "name", "node", "[pkg.ext]", "[host.com/pkg.Type]"]
SHRAPNEL = [
    *"{}<>[]:,;\"'#\\-=%\n \t\r\0\x01é“\xa0", "//", "/*", "*/", "1.2.3", "<<END\n", "\nEND\n", "${x}", "%x%", "a", "7",
    "}\n", "a {\n", '"""', ': "v"', "_0hole0_", "\ufeff", "|",
]  # fmt: skip

# Fields that mislead a guess at where a block ends, or at what is a value or a comment.
DECOYS = [
    'b: "{"', 'b: "}"', 'b: "#"', 'b:"#"', "c: 'x: 1 '", "c: ': \"'", "c: '}'", 'b: "\\""', "b: 1", "b: 2;",
    'b: "x" "y"', 'key: "k"', "# }\n", "# {\n", "# } d: 1\n", '# : "\n', "#\r", "\n", "\n", "\n  ", "\n}\n", "\r\n",
    "e {}", "e: [1, 2]", "e: <<T\n}\n# x\nf: 1 \nT\n", "[x.y # }\n]: 1", "e < f: 1 >", "e: - 1", "%f: 1 %",
    "e {\n", "}",
]  # fmt: skip


class Writer:
    """Writes random valid text. `mess` is how often a gap is not the tidy one."""

    def __init__(self, random, mess, comments=True):
        self.random, self.mess, self.comments = random, mess, comments
        self.count = 0
        # Habits that hold for a whole file, as its shortcuts need.
        self.names = random.choice([NAMES, NAMES[:5]])
        self.hugs_closers = random.random() < 0.2
        self.copies = random.choice([[0] * 8 + [1, 6], [0, 0, 6]])

    def gap(self, tidy):
        if self.random.random() >= self.mess:
            return tidy
        self.count += 1
        options = [" ", "\n", "\t", "\n\n", "  \n", "\n\n\n  "]
        if self.comments:
            note = f"# c{self.count}"
            options += [f" {note}\n", f"\n{note}\n", f"\n\n{note}\n\n", f'\n{note}: "q" {{\n  {note}b\n']
            options += [f" {note} }} x: 1\n"]
        return self.random.choice(options)

    def scalar(self):
        value = self.random.choice(SCALARS)
        if self.random.random() < 0.15:
            if value[0] in "\"'":
                return value + self.gap(" ") + self.random.choice(SCALARS[:6])
            if value[0] == "-":
                return "-" + self.gap("") + value[1:]
        return value

    def message(self, depth, inline):
        inline = inline or self.random.random() < 0.25
        opener, closer = self.random.choice(["{}"] * 5 + ["<>"])
        before_closer = " " if inline or self.hugs_closers else "\n" + "  " * depth
        return opener + self.fields(depth + 1, inline) + self.gap(before_closer) + closer

    def field(self, depth, inline, between):
        name, choice = self.random.choice(self.names), self.random.random()
        colon = self.gap("") + ":" + self.gap(" ")
        if choice < 0.05:
            return between.join(f"n: {self.random.randint(-5, 500) / 4}" for _ in range(self.random.randint(2, 30)))
        if choice < 0.55 or depth > 3:
            return name + colon + self.scalar()
        maybe_colon = self.random.choice([colon, self.gap(" "), self.gap(" ")])
        if choice < 0.85:
            return name + maybe_colon + self.message(depth, inline)
        if choice < 0.88:
            numbers = [str(self.random.randint(0, 99)) for _ in range(self.random.randint(2, 30))]
            comma = self.random.choice([", ", ",", "," + between])
            return f"{name}: [{comma.join(numbers)}{self.random.choice(['', ',' + self.gap(' ') + '1'])}]"
        of_scalars = choice < 0.94
        items = [
            self.gap("") + (self.scalar() if of_scalars else self.message(depth + 1, inline)) + self.gap("")
            for _ in range(self.random.randint(0, 3))
        ]
        return name + (colon if of_scalars else maybe_colon) + "[" + (", ".join(items) or self.gap("")) + "]"

    def fields(self, depth, inline):
        between = " " if inline else "\n" + "  " * depth
        text = ""
        for _ in range(self.random.randint(0, 4)):
            field = self.gap(between) + self.field(depth, inline, between)
            if self.random.random() < self.mess:
                field += self.gap("") + self.random.choice(",;")
            text += field
            for _ in range(self.random.choice(self.copies) if len(field) < 400 else 0):
                # Near copies are what templates are made for.
                text += field.replace('"x"', self.random.choice(SCALARS[:10])).replace("1.5", self.random.choice("789"))
        return text


def valid_text(random):
    return Writer(random, random.choice([0, 0.05, 0.3])).fields(0, False).lstrip("\n") + random.choice(
        ["", "\n", " # cend"]
    )


def random_edit(random, text):
    start = random.randint(0, len(text))
    end = min(len(text), start + random.choice([0, 0, 1, 1, 3, 20]))
    return start, end, random.choice(["", *SHRAPNEL])


def decoy_text(random):
    def some(most):
        return " ".join(random.choices(DECOYS, k=random.randint(0, most)))

    blocks = ["a {" + random.choice([" ", "\n", "\n  "]) + some(4) + random.choice([" }", "\n}"]) for _ in range(2)]
    tails = ["\n", " " + some(2), " " + some(2) + "\n"]
    return "".join(random.choice(blocks) + random.choice(tails) for _ in range(random.randint(1, 8)))


def spoiled_text(random):
    if random.random() < 0.25:
        return decoy_text(random)
    if random.random() < 0.2:
        return "".join(random.choices(SHRAPNEL + SCALARS, k=random.randint(0, 12)))
    text = valid_text(random)
    for _ in range(random.choice([0, 1, 1, 2, 6])):
        start, end, replacement = random_edit(random, text)
        text = text[:start] + replacement + text[end:]
    return text


def structure(field):
    """A tree as plain data, with variants and runs spelled out."""
    head = (type(field).__name__, field.lead, field.name, field.joint, field.trail, field.width, field.flawed)
    if hasattr(field, "items"):
        return (*head, field.opener, [structure(each) for each in field.fields()], field.gap, field.closer)
    return (*head, field.value)
