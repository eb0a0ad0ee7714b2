"""Write the synthetic recipe site: events.csv, recipes.csv and follows.csv.

Usage: python data/generate.py [FOLDER]

Every draw comes from `Random.random()`, the one method whose sequence Python promises to keep,
so the files have the same bytes on every version.
"""

import csv
import sys
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import NamedTuple, TypeVar

T = TypeVar("T")

SEED = 7
# Enough users for `auto` to validate on. Each group is drawn in turn, so adding one leaves the others as they are.
GROUPS = [range(1, 403), range(403, 543)]
USERS_WITHOUT_EVENTS = {"u401", "u402"}
FIRST_DAY = datetime(2025, 1, 1)
DAYS = 365

# cuisine: its pantry, and its dishes: four mains, two sides and two desserts
CUISINES = {
    "Italian": (
        "olive oil|garlic|basil|parmesan|oregano|tomato",
        "Risotto|Lasagne|Ravioli|Tagliatelle|Bruschetta|Focaccia|Panna Cotta|Crostata",
    ),
    "Mexican": (
        "lime|coriander|chipotle|cumin|avocado|black beans",
        "Tacos|Enchiladas|Burritos|Quesadillas|Salsa|Tostadas|Flan|Empanadas",
    ),
    "Indian": (
        "ginger|garam masala|turmeric|ghee|cumin|yogurt",
        "Korma|Biryani|Jalfrezi|Tikka Masala|Pakoras|Raita|Kulfi|Kheer",
    ),
    "Japanese": (
        "soy sauce|miso|mirin|sesame|ginger|nori",
        "Ramen|Teriyaki|Donburi|Yakisoba|Tempura|Gyoza|Mochi|Dorayaki",
    ),
    "French": (
        "butter|thyme|shallot|white wine|mustard|cream",
        "Quiche|Fricassee|Galette|Casserole|Gratin|Tartine|Clafoutis|Souffle",
    ),
    "American": (
        "cheddar|paprika|onion|butter|pickles|black pepper",
        "Burgers|Pot Pie|Chili|Chowder|Slaw|Fritters|Cobbler|Cheesecake",
    ),
}
SWEET_PANTRY = "sugar|flour|eggs|milk|vanilla|cinnamon|honey"
# course: which of a cuisine's dishes, and the fillings with the month in which each peaks (0: none)
COURSES = {
    "Mains": (slice(0, 4), {"Chicken": 0, "Beef": 1, "Prawn": 7, "Mushroom": 10, "Pumpkin": 11}),
    "Sides": (slice(4, 6), {"Spinach": 4, "Courgette": 7, "Sweetcorn": 8, "Carrot": 1}),
    "Desserts": (slice(6, 8), {"Chocolate": 0, "Strawberry": 6, "Peach": 8, "Apple": 10}),
}
MEATS = {"Chicken", "Beef", "Prawn"}


class Dice:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed).random

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def between(self, low: int, high: int) -> int:
        return low + int(self.random() * (high - low + 1))

    def pick(self, options: Sequence[T], weights: Iterable[float] | None = None) -> T:
        totals = list(accumulate(weights or [1.0] * len(options)))
        return options[bisect(totals, self.random() * totals[-1])]

    def shuffled(self, options: Iterable[T]) -> list[T]:
        return sorted(options, key=lambda _: self.random())


@dataclass(eq=False)
class Recipe:
    dish: str
    filling: str
    cuisine: str
    course: str
    peak_month: int
    ingredients: list[str]
    quality: float
    item_id: str = ""
    popularity: float = 0.0
    goes_with: list["Recipe"] = field(default_factory=list)
    leads_to: list["Recipe"] = field(default_factory=list)


class User(NamedTuple):
    user_id: str
    first_cuisine: str
    second_cuisine: str
    vegetarian: bool
    generosity: float


class Event(NamedTuple):
    user_id: str
    item_id: str
    timestamp: datetime
    event: str
    rating: int | None = None
    basket_id: str | None = None


def make_recipes(dice: Dice) -> list[Recipe]:
    recipes = []
    for cuisine, (pantry, dishes) in CUISINES.items():
        for course, (which, fillings) in COURSES.items():
            shelf = (SWEET_PANTRY if course == "Desserts" else pantry).split("|")
            for dish in dishes.split("|")[which]:
                for filling, month in fillings.items():
                    ingredients = [filling.lower(), *dice.shuffled(shelf)[: dice.between(3, 5)]]
                    quality = dice.random() - 0.5
                    recipes.append(Recipe(dish, filling, cuisine, course, month, ingredients, quality))
    recipes = dice.shuffled(recipes)
    published = recipes[:-6]  # The last ones are new: nobody has seen them.
    for number, recipe in enumerate(recipes, start=1):
        recipe.item_id = f"r{number}"
    for rank, recipe in enumerate(published):
        recipe.popularity = 1 / (rank + 6)
        kin = [other for other in published if other.cuisine == recipe.cuisine]
        for course in ("Sides", "Desserts") if recipe.course == "Mains" else ():
            recipe.goes_with.append(dice.pick([other for other in kin if other.course == course]))
        others = [other for other in kin if other.course == recipe.course and other is not recipe]
        recipe.leads_to = dice.shuffled(others)[:2]
    return recipes


def make_user(dice: Dice, number: int) -> User:
    first, second = dice.shuffled(CUISINES)[:2]
    return User(f"u{number}", first, second, dice.chance(0.25), dice.random() - 0.5)


def taste(user: User, recipe: Recipe) -> float:
    """How much the user likes this kind of recipe, from 0 to 1."""
    if user.vegetarian and recipe.filling in MEATS:
        return 0.01
    return {user.first_cuisine: 1.0, user.second_cuisine: 0.35}.get(recipe.cuisine, 0.04)


def in_season(recipe: Recipe, month: int) -> float:
    if not recipe.peak_month:
        return 1.0
    months_away = min((month - recipe.peak_month) % 12, (recipe.peak_month - month) % 12)
    return (3.0, 2.0, 1.0, 0.5, 0.3, 0.2, 0.2)[months_away]


def stars(dice: Dice, user: User, recipe: Recipe) -> int:
    liking = taste(user, recipe)
    expected = 4.3 if liking == 1 else 3.5 if liking > 0.1 else 2.1
    noise = dice.random() - dice.random()
    return max(1, min(5, round(expected + 1.5 * recipe.quality + user.generosity + noise)))


def cook(dice: Dice, user: User, recipe: Recipe, now: datetime, basket_id: str) -> list[Event]:
    events = []
    for dish in [recipe, *(other for other in recipe.goes_with if dice.chance(0.5))]:
        events.append(Event(user.user_id, dish.item_id, now, "cook", basket_id=basket_id))
        if dice.chance(0.55):
            later = now + timedelta(minutes=dice.between(60, 180))
            events.append(Event(user.user_id, dish.item_id, later, "rate", stars(dice, user, dish)))
    return events


def make_history(dice: Dice, user: User, recipes: list[Recipe]) -> list[Event]:
    visits = int(1 / (0.035 + 0.3 * dice.random()))  # Most come a few times; some come often.
    events: list[Event] = []
    favorites: set[str] = set()
    recipe = None
    days = sorted({dice.between(0, DAYS - 1) for _ in range(visits)})
    for visit, day in enumerate(days, start=1):
        now = FIRST_DAY + timedelta(days=day, seconds=dice.between(9 * 3600, 19 * 3600))
        appeal = [r.popularity * taste(user, r) * in_season(r, now.month) for r in recipes]
        for _ in range(dice.between(1, 3)):
            sequel = dice.pick(recipe.leads_to) if recipe else None
            if sequel and taste(user, sequel) > 0.1 and dice.chance(0.45):
                recipe = sequel
            else:
                recipe = dice.pick(recipes, appeal)
            now += timedelta(seconds=dice.between(30, 600))
            events.append(Event(user.user_id, recipe.item_id, now, "view"))
            if recipe.item_id not in favorites and dice.chance(0.2 * taste(user, recipe)):
                favorites.add(recipe.item_id)
                now += timedelta(seconds=dice.between(5, 90))
                events.append(Event(user.user_id, recipe.item_id, now, "favorite"))
                later = now + timedelta(days=dice.between(1, 30))
                if dice.chance(0.15) and later.year == FIRST_DAY.year:
                    events.append(Event(user.user_id, recipe.item_id, later, "unfavorite"))
        if recipe and dice.chance(0.6):
            now += timedelta(minutes=dice.between(10, 60))
            events += cook(dice, user, recipe, now, f"{user.user_id}-m{visit}")
    return events


def make_follows(dice: Dice, user: User, active: list[User]) -> list[tuple[str, str]]:
    others = [other for other in active if other != user]
    closeness = [20.0 if other.first_cuisine == user.first_cuisine else 1.0 for other in others]
    followed = {dice.pick(others, closeness) for _ in range(dice.between(2, 8))}
    return [(user.user_id, other.user_id) for other in others if other in followed]


def describe(dice: Dice, recipe: Recipe) -> tuple[object, ...]:
    return (
        recipe.item_id,
        f"{recipe.filling} {recipe.dish}",
        f"/{recipe.course}/{recipe.cuisine}",
        "|".join(recipe.ingredients),
        5 * (dice.between(2, 7) if recipe.course == "Sides" else dice.between(4, 18)),
        f"{dice.between(50, 600) / 100:.2f}",
        "false" if recipe.item_id in {"r13", "r58", "r101", "r144", "r187"} else "true",
    )


def write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def generate(folder: Path) -> None:
    dice = Dice(SEED)
    recipes = make_recipes(dice)
    active: list[User] = []
    events: list[Event] = []
    follows: list[tuple[str, str]] = []
    catalog: list[tuple[object, ...]] = []
    for numbers in GROUPS:
        users = [make_user(dice, number) for number in numbers]
        joining = [user for user in users if user.user_id not in USERS_WITHOUT_EVENTS]
        active += joining
        events += [event for user in joining for event in make_history(dice, user, recipes)]
        follows += [follow for user in users for follow in make_follows(dice, user, active)]
        catalog = catalog or [describe(dice, recipe) for recipe in recipes]
    events.sort(key=lambda event: event.timestamp)

    folder.mkdir(parents=True, exist_ok=True)
    write(folder / "events.csv", Event._fields, events)
    write(folder / "follows.csv", ["user_id", "followed_id"], follows)
    write(
        folder / "recipes.csv",
        ["item_id", "title", "category", "ingredients", "minutes", "margin", "available"],
        catalog,
    )


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
