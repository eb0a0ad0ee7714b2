"""The SQL plan of the top-k product on DuckDB: ranges of rows, each small enough to stay in the cache."""

from collections.abc import Sequence
from dataclasses import replace

from sqlrec.engines.duckdb.limited import LimitedDuckDB
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.progress import Progress
from sqlrec.execution.threads import in_order
from sqlrec.relations import Relation, Subquery

BLOCK_TERMS = 1_000_000
# max_by sets aside room for k entries for every row.
LARGEST_HEAP = 2_000
BYTES_PER_TERM = 200
# With this many terms for each row and column, an array of all their totals beats a hash table.
TERMS_PER_CELL = 3
MOST_CELLS = 500_000
BLOCKS_PER_THREAD = 16

#: The first row, the last row, and the number of terms.
Block = tuple[int, ...]


def _fits_array(block: Block, width: int) -> bool:
    first, last, terms = block
    return (last + 1 - first) * width < min(terms / TERMS_PER_CELL, MOST_CELLS)


def _merged(blocks: Sequence[Block], width: int, most_terms: float) -> list[Block]:
    """An array does not grow with its terms, so blocks that fit in one can share a scan of the right side."""
    merged = list(blocks[:1])
    for block in blocks[1:]:
        both = (merged[-1][0], block[1], merged[-1][2] + block[2])
        if _fits_array(both, width) and both[2] <= most_terms:
            merged[-1] = both
        else:
            merged.append(block)
    return merged


def run_in_blocks(
    engine: LimitedDuckDB, right_entries: int, name: str, product: Product, top_k: TopK, progress: Progress
) -> Relation:
    helpers: list[Relation] = []

    def helper(template: str, **params: object) -> Relation:
        helpers.append(engine.create_scratch(f"{name}__{len(helpers)}", engine.render(template, **params)))
        return helpers[-1]

    def sorted_by_row(relation: Relation, *names: str | None) -> Relation:
        # In this order, a block reads only its own part of the table.
        columns = [(name, name) for name in dict.fromkeys(names) if name]
        return helper("operators/columns", relation=relation, columns=columns, order_by=names[0])

    left, right = product.left, product.right
    left = replace(left, relation=sorted_by_row(left.relation, left.key, left.inner_key, left.weight))
    packed = SparseMatrix(
        helper("duckdb/packed", matrix=right), "keys", "inner_key", right.weight and "weight"
    )
    top_k = replace(
        top_k,
        excluded=top_k.excluded and sorted_by_row(top_k.excluded, top_k.row, top_k.col),
        only=top_k.only and sorted_by_row(top_k.only, top_k.row, top_k.col),
    )
    use_heap = bool(top_k.number and top_k.number <= LARGEST_HEAP and not top_k.per_category)
    # Every block scans the right side, so blocks grow with it, as far as memory allows.
    threads = engine.threads()
    room = engine.memory_limit() // (BYTES_PER_TERM * threads)
    size = min(max(BLOCK_TERMS, right_entries // 4), room)
    blocks = engine.fetch(
        "duckdb/blocks", left=left, right=right, size=size, row_cost=top_k.k if use_heap else 0
    ).values
    _, width = engine.fetch("duckdb/extent", relation=right.relation, key=right.key).values[0]
    all_terms = sum(terms for _, _, terms in blocks)
    blocks = _merged(blocks, width, min(room, all_terms / (BLOCKS_PER_THREAD * threads)))
    result = engine.create_scratch(name, engine.render("duckdb/no_ranks", product=product, top_k=top_k))
    blocked = replace(product, left=left, right=packed)

    def run(block: Block) -> None:
        first, last, terms = block
        cells = (last + 1 - first) * width

        def in_block(relation: Relation, key: str) -> Relation:
            params = {"relation": relation, "key": key, "first": first, "last": last + 1}
            return Subquery(engine.render("duckdb/key_range", **params))

        rows = replace(left, relation=in_block(left.relation, left.key))
        totals = engine.render(
            "duckdb/totals",
            product=replace(blocked, left=rows),
            top_k=top_k,
            first=first,
            width=width,
            most=min(cells, terms),
            cells=cells if _fits_array(block, width) else None,
        )
        excluded, only = (pairs and in_block(pairs, top_k.row) for pairs in (top_k.excluded, top_k.only))
        select = engine.render(
            "duckdb/heaps" if use_heap else "operators/top_k",
            candidates=Subquery(totals),
            top_k=replace(top_k, excluded=None if use_heap else excluded, only=only),
            excluded=excluded,
            counts=top_k.divisors and not (left.weight or right.weight),
        )
        engine.append_scratch(result, select)

    with (
        # Each block has a thread of ours. Told of no others, DuckDB does not split its groups to share them.
        engine.setting("threads", 1 if len(blocks) > threads else threads),
        engine.setting("perfect_ht_threshold", MOST_CELLS.bit_length()),
        # DuckDB underrates a block's totals, and would hash them. So each join hashes the side that comes second.
        engine.setting("disabled_optimizers", "join_order,build_side_probe_side"),
    ):
        for _ in in_order(run, progress.through(blocks), threads):
            pass
    for relation in helpers:
        engine.drop_scratch(relation)
    return result
