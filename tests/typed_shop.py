"""A made-up shop's log, with GA4's event names, in which each step of the funnel says something."""

import numpy as np
import pandas as pd

DAY = 86_400
START = 1_700_000_000


def typed_shop(users=1500, items=240, days=90, seed=0):
    """People browse one or two aisles. Some items sell far better once seen, and carts convert within days."""
    chance = np.random.default_rng(seed)
    appeal, converts = chance.lognormal(0, 0.7, items), chance.beta(1.2, 3, items)
    aisles, rows = np.arange(items).reshape(-1, 20), []
    for user in range(users):
        own = aisles[chance.integers(len(aisles), size=2)]
        for day in chance.uniform(0, days, 1 + chance.poisson(2)):
            aisle = own[int(chance.random() < 0.3)]
            looked = chance.choice(
                aisle, 1 + chance.integers(4), replace=False, p=appeal[aisle] / appeal[aisle].sum()
            )
            for step, item in enumerate(looked):
                story = [("view_item_list", 0), ("view_item", 1e-4)]
                if chance.random() < 0.8 * converts[item]:
                    story.append(("add_to_cart", 2e-4))
                    later = chance.exponential(6) if chance.random() < 0.7 else 5e-4
                    story.append(("purchase" if chance.random() < 0.6 else "remove_from_cart", later))
                    if story[-1][0] == "purchase" and chance.random() < 0.08:
                        story.append(("refund", later + 5))
                elif chance.random() < 0.25 * converts[item]:
                    story.append(("purchase", chance.exponential(10)))
                rows += [(f"u{user}", f"i{item}", event, day + step * 1e-3 + delay) for event, delay in story]
    log = pd.DataFrame(rows, columns=["user_id", "item_id", "event", "day"]).query("day < @days")
    return log.assign(timestamp=(START + log.pop("day") * DAY).astype(int))
