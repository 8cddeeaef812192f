"""docs/examples/top_cities.c against SQLite."""

import contextlib
import os
import random
import sqlite3
import subprocess
import tempfile
import unittest
from pathlib import Path

QUERY = """
    SELECT city, COUNT(*), COUNT(cents), COALESCE(SUM(cents), 0) AS spent, MAX(cents)
    FROM orders JOIN customers ON orders.customer = customers.id
    WHERE day >= ? GROUP BY city ORDER BY spent DESC, city LIMIT ?
"""
CITIES = ["Oslo", "Osl", "São Paulo", "Ulaanbaatar-East", "Ulaanbaatar-Easy", "東京", ""]


def lines_of(rows):
    return [",".join("" if field is None else str(field) for field in row) for row in rows]


def run_example(orders, customers, *numbers):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "orders.csv"), Path(folder, "customers.csv")]
        for file, rows in zip(files, (orders, customers), strict=True):
            file.write_text("\r\n".join(["header", *lines_of(rows), ""]), encoding="utf-8-sig")
        return subprocess.run(
            [os.environ["TOP_CITIES"], *files, *map(str, numbers)],
            capture_output=True,
            encoding="utf-8",
        )


def ask_sqlite(orders, customers, first_day, k):
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE orders (customer INTEGER, day INTEGER, cents INTEGER)")
        database.execute("CREATE TABLE customers (id INTEGER PRIMARY KEY, city TEXT)")
        database.executemany("INSERT INTO orders VALUES (?, ?, ?)", orders)
        database.executemany("INSERT INTO customers VALUES (?, ?)", customers)
        return lines_of(database.execute(QUERY, (first_day, k)))


def random_tables(order_count):
    """Some orders have no customer or no price, and some customers have no order."""
    generator = random.Random(1)
    ids = generator.sample(range(-(2**40), 2**40), 220)
    cities = CITIES + [f"Town {number}" for number in range(50)]
    weights = [1 / rank**2 for rank in range(1, len(ids) + 1)]
    orders = [
        (customer, generator.randrange(100), generator.choice([None, -50, 100, 2**33]))
        for customer in generator.choices(ids, weights, k=order_count // 2)
        + generator.choices(ids, k=order_count // 2)
    ]
    return orders, [(id_, generator.choice(cities)) for id_ in ids[:200]]


class TopCities(unittest.TestCase):
    def test_the_answer_is_that_of_sqlite(self):
        tables = random_tables(1000)
        for first_day, k in ((0, 60), (30, 40), (97, 60), (100, 60)):
            done = run_example(*tables, first_day, k)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertEqual(done.stdout.splitlines(), ask_sqlite(*tables, first_day, k))

    def test_bad_input_names_the_cause(self):
        for orders, customers, k, cause in (
            ([(1, 2)], [], 1, "line 2 must have 3 fields"),
            ([(1, "Monday", 3)], [], 1, "'Monday' is not a whole number"),
            ([], [(1, "Llanfairpwllgwyngyll")], 1, "more than 16 bytes"),
            ([], [], 0, "K must be positive"),
        ):
            done = run_example(orders, customers, 0, k)
            self.assertGreater(done.returncode, 0)
            self.assertIn(cause, done.stderr)


if __name__ == "__main__":
    unittest.main()
