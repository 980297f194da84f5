"""Writes random kernels whose results C defines exactly, for kernels/portable.h."""

import random

INTEGERS = ["u8", "i8", "u16", "i16", "u32", "i32", "u32", "i32", "u64", "i64"]
FLOATS = ["f32", "f32", "f64"]
VECTORS = {"u16x2": "u32", "i16x2": "u32", "u8x4": "u32", "i16x4": "u64", "u32x2": "u64"}
SCALARS = INTEGERS + FLOATS
COMPARISONS = ["<", "<=", "==", "!=", ">=", ">"]
VARIABLES, ARRAY_LENGTH, STATEMENTS = 8, 8, 8

# Where clang 19 sees that an unsigned division's operands were sign-extended, it narrows it wrongly.
PREAMBLE = """#include "portable.h"
#if __clang_major__ < 20 && defined(__OPTIMIZE__)
#define DIVIDES CALLED
#else
#define DIVIDES INLINE
#endif
"""

# Operations that use an operand twice, or that C leaves undefined for some operands.
INTEGER_HELPERS = """
DIVIDES {T} divide_{T}({T} a, {T} b) {{ return b == 0 || b == ({T})-1 ? a : a / b; }}
DIVIDES {T} remainder_{T}({T} a, {T} b) {{ return b == 0 || b == ({T})-1 ? a : a % b; }}
INLINE {T} min_{T}({T} a, {T} b) {{ return MIN(a, b); }}
INLINE {T} max_{T}({T} a, {T} b) {{ return MAX(a, b); }}
INLINE {T} f32_to_{T}(f32 a) {{ return a > {low} && a < {high} ? ({T})a : 1; }}
INLINE {T} f64_to_{T}(f64 a) {{ return a > {low} && a < {high} ? ({T})a : 1; }}
CALLED {T} called_{T}({T} a, {T} b) {{ return a > b ? a - b : a * 3 + b; }}
"""


def bits_of(type_name: str) -> int:
    return int(type_name[1:].split("x")[0])


def helpers() -> str:
    text = ""
    for name in sorted(set(INTEGERS)):
        signed = name[0] == "i"
        high = f"0x1p{bits_of(name) - signed}f"
        text += INTEGER_HELPERS.format(T=name, high=high, low=f"-{high}" if signed else "-1")
    return text


class Writer:
    """Writes one kernel."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        # Few types to a kernel, so that operations of one type meet and are combined.
        self.types = self.rng.sample(SCALARS, 3) + [self.rng.choice(INTEGERS)]
        self.variables = {f"v{i}": self.types[i % len(self.types)] for i in range(VARIABLES)}
        self.array_type = self.rng.choice(self.types)

    def constant(self, type_name: str) -> str:
        rng = self.rng
        if type_name in FLOATS:
            value = rng.choice([0.5, 1, -1, 2, -4, 255, 0.1, rng.uniform(-99, 99)])
            return f"({type_name}){value}"
        bits = bits_of(type_name)
        value = rng.choice([rng.randint(-16, 64), rng.getrandbits(bits), 1 << rng.randrange(bits),
                            ((1 << rng.choice([8, 16, 24])) - 1) << rng.choice([0, 0, 8, 16])])
        return f"({type_name}){value % 2**64:#x}ul"

    def converted(self, text: str, source: str, target: str) -> str:
        if source in FLOATS and target not in FLOATS:
            return f"{source}_to_{target}({text})"
        return f"({target})({text})"

    def leaf(self, type_name: str) -> str:
        if self.rng.random() < 0.2:
            return self.constant(type_name)
        alike = [name for name, kind in self.variables.items() if kind == type_name]
        name = self.rng.choice(alike if alike and self.rng.random() < 0.8 else list(self.variables))
        return self.converted(name, self.variables[name], type_name)

    def condition(self, depth: int) -> str:
        rng, kind = self.rng, self.rng.choice(self.types)
        test = f"({self.value(kind, depth)} {rng.choice(COMPARISONS)} {self.value(kind, depth)})"
        if rng.random() < 0.25:
            return f"({test} {rng.choice(['&&', '||', '^', '&'])} !{self.condition(0)})"
        return test

    def element(self) -> str:
        return f"array[{self.value('u32', 0)} % {ARRAY_LENGTH}]"

    def vector(self, depth: int) -> tuple[str, str]:
        """A vector operation on the bits of two integers: its text, and the integer type."""
        rng = self.rng
        vector, carrier = rng.choice(list(VECTORS.items()))
        a, b = (f"AS({vector}, {self.value(carrier, depth)})" for _ in range(2))
        b += "." + "".join(rng.choices("xyzw"[:int(vector[-1])], k=int(vector[-1])))
        text = rng.choice([
            f"{a} {rng.choice('+-*&^')} {b}",
            f"{a} {rng.choice(['<<', '>>'])} ({b} & ({vector}){bits_of(vector) - 1})",
            f"__builtin_elementwise_{rng.choice(['min', 'max', 'add_sat', 'sub_sat'])}({a}, {b})",
        ])
        return f"AS({carrier}, {text})", carrier

    def integer_operation(self, kind: str, a: str, b: str) -> str:
        rng, bits = self.rng, bits_of(kind)
        return rng.choice([
            *(f"{a} {operator} {b}" for operator in "++--**&|^"),
            f"{a} {rng.choice(['<<', '>>'])} ({b} & {bits - 1})",
            f"{a} << {rng.randrange(bits)}",
            f"{a} >> {rng.choice([rng.randrange(bits), bits // 2, bits - 8])}",
            f"{rng.choice('~-')}{a}",
            f"{rng.choice(['min', 'max'])}_{kind}({a}, {b})",
            f"{rng.choice(['min', 'max', 'divide', 'remainder', 'called'])}_{kind}({a}, {b})",
            rng.choice([f"__builtin_popcountl({a})", f"__builtin_clzl({a} | 1)",
                        f"__builtin_ctz({a} | 1 << 30)", f"__builtin_rotateright{bits}({a}, {b})"]),
        ])

    def float_operation(self, kind: str, a: str, b: str) -> str:
        rng, suffix = self.rng, "f" if kind == "f32" else ""
        function = rng.choice(["fabs", "fabs", "sqrt", "floor", "ceil", "trunc", "rint"])
        return rng.choice([
            *(f"{a} {operator} {b}" for operator in "++--**/"),
            f"-{a}",
            f"__builtin_{function}{suffix}({a})",
            f"__builtin_fma{suffix}({a}, {b}, {self.leaf(kind)})",
            # Adding 0 hides the sign of a zero, which C leaves open here.
            f"__builtin_{rng.choice(['fmin', 'fmax'])}{suffix}({a}, {b}) + 0",
        ])

    def value(self, kind: str, depth: int) -> str:
        """An expression of that type, in a cast or a call."""
        if depth <= 0:
            return self.leaf(kind)
        roll = self.rng.random()
        if roll < 0.12:
            other = self.rng.choice(SCALARS)
            return self.converted(self.value(other, depth - 1), other, kind)
        if roll < 0.16:
            return self.converted(self.element(), self.array_type, kind)
        if roll < 0.22:
            return self.converted(*self.vector(depth - 1), kind)
        a, b = self.value(kind, depth - 1), self.value(kind, self.rng.randrange(depth))
        if roll < 0.30:
            return f"({kind})({self.condition(depth - 2)} ? {a} : {b})"
        operation = self.float_operation if kind in FLOATS else self.integer_operation
        return f"({kind})({operation(kind, a, b)})"

    def block(self, depth: int) -> str:
        return "{ " + " ".join(self.statement(depth) for _ in range(self.rng.randint(1, 2))) + " }"

    def statement(self, depth: int) -> str:
        rng = self.rng
        roll = rng.random() if depth > 0 else 1
        if roll < 0.15:
            return f"if {self.condition(1)} {self.block(depth - 1)} else {self.block(depth - 1)}"
        if roll < 0.27:
            return (f"for (u32 n = {self.value('u32', 1)} % 5; n > 0; n--) {{ {self.block(depth - 1)} "
                    f"if {self.condition(0)} {rng.choice(['break', 'continue'])}; {self.statement(0)} }}")
        if roll < 0.32:
            cases = " ".join(f"case {n}: {self.block(0)} {rng.choice(['break;', 'break;', ''])}"
                             for n in rng.sample(range(5), 3))
            return f"switch ({self.value('u32', 1)} % 5) {{ {cases} }}"
        if rng.random() < 0.1:
            return f"{self.element()} = {self.value(self.array_type, 2)};"
        # Adding keeps the old value alive, so that no statement is optimised away.
        name, kind = rng.choice(list(self.variables.items()))
        return f"{name} += {self.value(kind, 3)};"

    def kernel(self, name: str) -> str:
        def load(kind: str, n: int) -> str:
            return {"f32": f"FLOAT({n})", "f64": f"DOUBLE({n})"}.get(kind, f"INTEGER({kind}, {n})")

        def put(variable: str, kind: str) -> str:
            return {"f32": "PUT_FLOAT", "f64": "PUT_DOUBLE"}.get(kind, "PUT") + f"({variable});"

        initial = ", ".join(load(self.array_type, n % 4) for n in range(ARRAY_LENGTH))
        lines = [f"{kind} {variable} = {load(kind, (i + i // 4) % 4)};"
                 for i, (variable, kind) in enumerate(self.variables.items())]
        lines += [f"{self.array_type} array[] = {{ {initial} }};"]
        lines += [self.statement(2) for _ in range(STATEMENTS)]
        lines += [put(*variable) for variable in self.variables.items()]
        lines += [put(self.element(), self.array_type)]
        return f"ROW_KERNELS({name})\n{{\n\t" + "\n\t".join(lines) + "\n}\n"


def random_kernels(seeds: range) -> str:
    """Two kernels for each seed: random_SEED and random_SEED_uniform."""
    kernels = (Writer(seed).kernel(f"random_{seed}") for seed in seeds)
    return PREAMBLE + helpers() + "\n".join(kernels)
