"""What an engine can do beyond portable SQL. Steps ask this, and never which engine they run on."""

from dataclasses import dataclass, fields


@dataclass(frozen=True)
class Capabilities:
    """A warehouse has none of them. Nor has a script or a live answer, which is SQL alone."""

    #: A library such as SciPy can have every interaction, since none has to leave a server.
    library_calls: bool = False
    #: Joins share the memory of this process, so a large one must be done in parts.
    joins_in_memory: bool = False
    #: A top-k product copies the pairs that it leaves out, so it pays to narrow those down first.
    copies_exclusions: bool = False
    #: A table's rows are worked out just once, so they may be numbered in any order. Spark may redo a part.
    computes_once: bool = False
    #: A `Steps.derived` step is quicker as a subquery than as a table.
    derived_steps: bool = False
    #: The types behind two shortcuts: strings of bits for itemsets, and lists of numbers for vectors.
    bit_sets: bool = False
    vectors: bool = False

    @classmethod
    def every(cls) -> "Capabilities":
        return cls(*[True] * len(fields(cls)))
