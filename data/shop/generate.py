"""Make up a delicatessen's exports. Run it with a folder, or with none to rewrite the files beside it."""

import csv
import random
import sys
from datetime import datetime, timedelta
from pathlib import Path

SEED = 7
CUSTOMERS, ORDERS, DAYS = 150, 900, 180
START = datetime(2026, 1, 1, 8)
# What people buy for one occasion. Each is "title/category/price", with a * if it is not vegan.
OCCASIONS = [
    "Spaghetti/Pantry/2.4, Tomato Passata/Sauces/1.9, Basil Pesto*/Sauces/3.8, Parmesan*/Cheese/6.5, "
    "Olive Oil/Pantry/9.5, Green Olives/Snacks/3.2, Chianti/Drinks/12",
    "Basmati Rice/Pantry/3.1, Red Curry Paste/Sauces/2.9, Coconut Milk/Pantry/1.8, Mango Chutney/Sauces/3.4, "
    "Naan Bread*/Bakery/2.2, Red Lentils/Pantry/2, Poppadoms/Snacks/1.7",
    "Oat Crackers/Snacks/2.6, Mature Cheddar*/Cheese/5.5, Brie*/Cheese/4.9, Stilton*/Cheese/6.9, "
    "Fig Chutney/Sauces/3.9, Walnuts/Snacks/4.2, Ruby Port/Drinks/15",
    "Earl Grey Tea/Drinks/4.5, Assam Tea/Drinks/3.9, Shortbread*/Snacks/3.3, Scones*/Bakery/2.8, "
    "Strawberry Jam/Pantry/3.5, Clotted Cream*/Cheese/2.7, Ginger Biscuits/Snacks/2.1",
    "Espresso Beans/Drinks/8.9, Oat Milk/Drinks/1.9, Granola/Pantry/4.4, Croissants*/Bakery/3, "
    "Orange Marmalade/Pantry/3.2, Sourdough Loaf/Bakery/4.1, Maple Syrup/Pantry/6.8",
    "Corn Tortillas/Bakery/2.5, Black Beans/Pantry/1.4, Chipotle Salsa/Sauces/3.1, Tortilla Chips/Snacks/2.3, "
    "Smoked Cheddar*/Cheese/5.2, Jalapenos/Pantry/2.2, Pale Ale/Drinks/3.6",
]
# These are in the catalogue, and nobody has bought them yet.
NEW = "Green Curry Paste/Sauces/2.9, Darjeeling Tea/Drinks/5.5"


def product(number: int, text: str) -> dict[str, object]:
    title, category, price = text.split("/")
    return {
        "sku": f"P{number:02}",
        "title": title.rstrip("*"),
        "category": category,
        "price": f"{float(price):.2f}",
        "vegan": str(not title.endswith("*")).lower(),
    }


def generate(folder: Path) -> None:
    # Only random() is promised to give the same numbers in every version of Python.
    dice = random.Random(SEED).random
    products = [product(n, text) for n, text in enumerate(", ".join([*OCCASIONS, NEW]).split(", "), 1)]
    shelves = [products[7 * n : 7 * n + 7] for n in range(len(OCCASIONS))]
    customers = [
        {"customer_id": f"C{n}", "diet": "vegan" if n % 5 == 0 else "any"} for n in range(1, CUSTOMERS + 1)
    ]
    tastes = [[shelves[int(dice() * len(shelves))] for _ in range(3)] for _ in customers]
    lines = []
    for order in range(ORDERS):
        who = int(CUSTOMERS * dice() ** 1.3)
        shelf, is_vegan = tastes[who][int(3 * dice() ** 2)], customers[who]["diet"] == "vegan"
        bought = [each for place, each in enumerate(shelf) if dice() < 0.55 - 0.06 * place]
        bought = [each for each in bought if each["vegan"] == "true" or not is_vegan]
        if bought and dice() < 0.5:
            bought.append({"sku": "POST", "title": "Postage", "price": "3.50"})
        heading = {
            "order_id": 1001 + order,
            "date": START + timedelta(minutes=order * DAYS * 1440 // ORDERS),
            "customer_id": "" if dice() < 0.1 else customers[who]["customer_id"],
        }
        lines += [
            heading | {"sku": each["sku"], "title": each["title"], "quantity": 1, "price": each["price"]}
            for each in bought
        ]
    for name, rows in {"orders": lines, "products": products, "customers": customers}.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
