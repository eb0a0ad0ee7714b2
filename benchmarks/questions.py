"""Time questions in a running process. It imports nothing of the benchmarks, so another release can run it.

Usage: python questions.py build|api|sql|histories DATABASE SCHEMA SOURCE ARGUMENT...
SCHEMA and SOURCE may be empty. Prints median times in seconds.
"""

import sys
from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import Any

import sqlrec

ASKED = 30
SAMPLE = "select user_id, min(item_id) as first, max(item_id) as last from {} group by 1 order by md5(user_id) limit {}"


def timed(ask: Callable[[Any], Any], questions: list[Any]) -> float:
    ask(questions[-1])
    seconds = []
    for question in questions:
        start = perf_counter()
        if not len(ask(question)):
            sys.exit(f"There is no list for {question}.")
        seconds.append(perf_counter() - start)
    return median(seconds)


def client(database: str) -> Callable[[str, Any], Any]:
    """A plain driver, as a program in any language would use."""
    if "://" in database:
        import psycopg

        server = psycopg.connect(database, autocommit=True)
        return lambda name, value: server.execute(f"select * from sqlrec.{name}(%s, 10)", [value]).fetchall()
    import duckdb

    file = duckdb.connect(database, read_only=True)
    return lambda name, value: file.execute(f"select * from {name}(?, 10)", [value]).fetchall()


def main(job: str, database: str, schema: str, source: str, *arguments: str) -> None:
    with sqlrec.connect(
        database, schema=schema or None, source=source or None, read_only=job != "build"
    ) as rec:
        if job == "build":
            rec.build(list(arguments[1:]), model=arguments[0])
            return
        if job == "histories":
            everyone = rec.query("select distinct user_id from events").user_id.tolist()
            print(
                timed(lambda path: rec.recommend(histories=path), [arguments[0]]),
                timed(rec.recommend, [everyone]),
            )
            return
        sample = rec.query(SAMPLE.format(source or "events", ASKED))
        users, carts = sample.user_id.tolist(), sample[["first", "last"]].values.tolist()
        if job == "api":
            print(timed(rec.recommend, users), timed(lambda cart: rec.recommend(item=cart), carts))
            return
    call = client(database)
    print(
        timed(lambda user: call("recommend_user", user), users),
        timed(lambda cart: call("recommend_cart", cart), carts),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
