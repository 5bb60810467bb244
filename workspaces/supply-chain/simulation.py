"""A synthetic maker of home appliances, simulated day by day from a seed.

A fault changes one thing, such as a supplier's lead time. All else follows through orders and
stock. `python simulation.py` writes the workspace's data again; opening the workspace runs nothing.
"""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from random import Random

import pandas as pd

PLANTS = {"Suzhou": "East", "Foshan": "South", "Tianjin": "North"}
MATERIALS = {"steel": 30.0, "copper": 42.0, "resin": 18.0, "chips": 55.0}
# The material of which each product needs one unit, its line in each plant, and its list price.
PRODUCTS = {
    "washer": ("steel", 1, 210.0),
    "cooler": ("copper", 1, 260.0),
    "kettle": ("resin", 1, 120.0),
    "oven": ("steel", 2, 190.0),
    "fan": ("copper", 2, 150.0),
    "thermostat": ("chips", 2, 230.0),
}
# Each supplier's lead time in days, and the material that it brings to which plant.
SUPPLIERS = {
    "Anvil": (6, [("steel", "Suzhou"), ("steel", "Foshan")]),
    "Borealis": (5, [("steel", "Tianjin"), ("copper", "Tianjin")]),
    "Cinnabar": (6, [("copper", "Suzhou"), ("copper", "Foshan")]),
    "Dynamo": (7, [("chips", "Suzhou"), ("chips", "Foshan"), ("chips", "Tianjin")]),
    "Evergreen": (4, [("resin", "Suzhou"), ("resin", "Foshan"), ("resin", "Tianjin")]),
}
# Each customer's channel and carrier.
CUSTOMERS = {
    "Harbor Mart": ("retail", "Swiftway"),
    "Lotus Stores": ("retail", "Redline"),
    "Nimbus Online": ("online", "Bluefreight"),
    "Orbit Shop": ("online", "Swiftway"),
    "Pioneer Trade": ("wholesale", "Redline"),
    "Summit Supply": ("wholesale", "Bluefreight"),
}
LINES = [f"{plant}-{number}" for plant in PLANTS for number in (1, 2)]
DAILY_DEMAND = 40  # units of each product at each plant
ORDERS_A_DAY = 3
CAPACITY = 1.2 * DAILY_DEMAND
STOCK_TARGET = 3.5 * DAILY_DEMAND
SAFETY_DAYS = 4
PROMISED_DAYS = 4
TRANSFER_PREMIUM = 1.6
WARM_UP = 40

Row = dict[str, object]


@dataclass(frozen=True)
class Fault:
    """From `start` and for `days`, `size` is added to one quantity of one entity.

    | kind       | entity   | size                          |
    |------------|----------|-------------------------------|
    | late       | supplier | days of delay                 |
    | bad_parts  | supplier | share of a delivery rejected  |
    | price      | supplier | share added to its price      |
    | breakdown  | line     | share of the day lost         |
    | drift      | line     | share of units defective      |
    | surge      | product  | share added to demand         |
    | discount   | customer | share taken off the price     |
    | slow       | carrier  | days added in transit         |
    """

    kind: str
    entity: str
    start: date
    days: int
    size: float


class Company:
    def __init__(self, seed: int, faults: list[Fault], today: date) -> None:
        self.random, self.faults, self.today = Random(seed), faults, today
        self.rows: dict[str, list[Row]] = defaultdict(list)
        self.supplier = {pair: name for name, (_, pairs) in SUPPLIERS.items() for pair in pairs}
        self.materials = {pair: 9.0 * _daily_use(pair[0]) for pair in self.supplier}
        self.material_cost = {pair: MATERIALS[pair[0]] for pair in self.supplier}
        # The share of flawed parts that inspection missed, among those in stock.
        self.flawed = dict.fromkeys(self.supplier, 0.0)
        self.inbound: dict[tuple[str, str], list[tuple[date, int, int, float]]] = defaultdict(list)
        self.products = {(p, plant): STOCK_TARGET for p in PRODUCTS for plant in PLANTS}
        self.defective = dict.fromkeys(self.products, 0.02)
        # The recent share of late deliveries, which puts customers off ordering.
        self.lateness = dict.fromkeys(CUSTOMERS, 0.0)

    def fault(self, kind: str, entity: str, day: date | None = None) -> float:
        return sum(
            fault.size
            for fault in self.faults
            if (fault.kind, fault.entity) == (kind, entity)
            and 0 <= ((day or self.today) - fault.start).days < fault.days
        )

    def live_a_day(self) -> None:
        for material, plant in self.supplier:
            self.receive(material, plant)
            self.purchase(material, plant)
        for plant in PLANTS:
            self.produce(plant)
        for product, plant in self.products:
            self.sell(product, plant)
        self.today += timedelta(1)

    def receive(self, material: str, plant: str) -> None:
        pair = material, plant
        for arrival, quantity, rejected, price in self.inbound[pair]:
            if arrival == self.today:
                good = quantity - rejected
                fresh = good / (self.materials[pair] + good)
                self.flawed[pair] += fresh * (0.25 * rejected / quantity - self.flawed[pair])
                self.material_cost[pair] += fresh * (price - self.material_cost[pair])
                self.materials[pair] += good
        self.inbound[pair] = [order for order in self.inbound[pair] if order[0] > self.today]

    def purchase(self, material: str, plant: str) -> None:
        """Every second day, up to what covers the agreed lead time and the safety stock."""
        pair, random = (material, plant), self.random
        if (self.today.toordinal() + list(self.supplier).index(pair)) % 2:
            return
        supplier, use = self.supplier[pair], _daily_use(material)
        lead_time = SUPPLIERS[supplier][0]
        position = self.materials[pair] + sum(order[1] for order in self.inbound[pair])
        wanted = (lead_time + 2 + SAFETY_DAYS) * use - position
        quantity = round(min(max(wanted, 0.5 * use), 3 * use))
        due = self.today + timedelta(lead_time)
        delay = random.choices((0, 1, 2), (75, 20, 5))[0]
        delay += round(self.fault("late", supplier, due) * random.uniform(0.8, 1.2))
        arrival = due + timedelta(delay)
        bad = random.uniform(0, 0.03) + self.fault("bad_parts", supplier, arrival)
        markup = random.gauss(1, 0.015) + self.fault("price", supplier, due)
        rejected, price = round(quantity * bad), round(MATERIALS[material] * markup, 2)
        self.inbound[pair].append((arrival, quantity, rejected, price))
        self.rows["purchase_orders"].append(
            {"due_date": due, "supplier": supplier, "material": material, "plant": plant}
            | {"quantity": quantity, "days_late": delay, "rejected_units": rejected}
            | {"unit_price": price, "standard_price": MATERIALS[material]}
        )

    def produce(self, plant: str) -> None:
        random = self.random
        lost = {
            number: min(random.expovariate(40) + self.fault("breakdown", f"{plant}-{number}"), 1)
            for number in (1, 2)
        }
        for material in MATERIALS:
            pair = material, plant
            plans = {
                product: round(min(max(STOCK_TARGET - self.products[product, plant], 10), CAPACITY))
                for product, (needs, _, _) in PRODUCTS.items()
                if needs == material
            }
            needed = sum(plans.values())
            covered = min(self.materials[pair] / needed, 1)
            for product, planned in plans.items():
                number = PRODUCTS[product][1]
                line = f"{plant}-{number}"
                made = math.floor(min(planned * covered, planned * (1 - lost[number]) + 0.5))
                chance = 0.015 + self.flawed[pair] + self.fault("drift", line)
                defects = sum(random.random() < chance for _ in range(made))
                self.materials[pair] -= made
                self.products[product, plant] += made - defects
                self.defective[product, plant] += 0.4 * (chance - self.defective[product, plant])
                self.rows["production_runs"].append(
                    {"run_date": self.today, "plant": plant, "line": line, "product": product}
                    | {"material": material, "planned_units": planned, "made_units": made}
                    | {"defective_units": defects, "hours_down": round(16 * lost[number], 2)}
                )
            self.rows["material_stock"].append(
                {"stock_date": self.today, "plant": plant, "material": material}
                | {"units_on_hand": round(self.materials[pair]), "units_needed": needed}
                | {"units_short": round(needed * (1 - covered))}
            )

    def sell(self, product: str, plant: str) -> None:
        """What stock cannot cover is bought in from outside, which is slower and dearer."""
        pair, random = (product, plant), self.random
        material, _, list_price = PRODUCTS[product]
        own_cost = self.material_cost[material, plant] + 0.3 * list_price
        weekly = 0.8 if self.today.weekday() >= 5 else 1.08
        where = {"plant": plant, "product": product}
        needed = short = 0
        for customer in random.sample(list(CUSTOMERS), ORDERS_A_DAY):
            usual = DAILY_DEMAND / ORDERS_A_DAY * weekly
            appetite = (1 + self.fault("surge", product)) * (1 - 0.2 * self.lateness[customer])
            units = max(round(usual * appetite * random.gauss(1, 0.25)), 1)
            missing = max(units - math.floor(self.products[pair]), 0)
            # Now and then a customer wants a variant that the plant does not make.
            transferred = units if random.random() < 0.04 else missing
            self.products[pair] -= units - transferred
            needed, short = needed + units, short + missing
            discount = random.uniform(0, 0.08) + self.fault("discount", customer)
            cost = own_cost * (units + (TRANSFER_PREMIUM - 1) * transferred)
            self.rows["sales_orders"].append(
                {"order_date": self.today, "customer": customer, **where, "material": material}
                | {"units": units, "transferred_units": transferred}
                | {
                    "list_value": units * list_price,
                    "target_value": round(usual * list_price * 0.95),
                }
                | {"net_value": round(units * list_price * (1 - discount))}
                | {"goods_cost": round(cost), "standard_cost": round(units * _standard(product))}
            )
            self.deliver(customer, product, plant, wait=3 if missing else 0)
        self.rows["product_stock"].append(
            {"stock_date": self.today, **where, "units_on_hand": round(self.products[pair])}
            | {"units_needed": needed, "units_short": short}
        )

    def deliver(self, customer: str, product: str, plant: str, wait: int) -> None:
        random, carrier = self.random, CUSTOMERS[customer][1]
        transit = random.choices((2, 3, 4, 5), (40, 42, 14, 4))[0]
        transit += math.floor(self.fault("slow", carrier) + random.random())
        late = wait + transit > PROMISED_DAYS
        self.lateness[customer] += 0.01 * (late - self.lateness[customer])
        complains = random.random() < 0.01 + 0.15 * late + 1.5 * self.defective[product, plant]
        self.rows["deliveries"].append(
            {"promised_date": self.today + timedelta(PROMISED_DAYS), "customer": customer}
            | {"carrier": carrier, "plant": plant, "product": product, "days_in_transit": transit}
            | {"is_late": int(late), "has_complaint": int(complains)}
        )


def _daily_use(material: str) -> int:
    return DAILY_DEMAND * sum(needs == material for needs, _, _ in PRODUCTS.values())


def _standard(product: str) -> float:
    material, _, list_price = PRODUCTS[product]
    return MATERIALS[material] + 0.3 * list_price


def simulate(seed: int, first: date, last: date, faults: list[Fault]) -> dict[str, pd.DataFrame]:
    """All the workspace's tables, with rows from `first` to `last`."""
    company = Company(seed, faults, first - timedelta(WARM_UP))
    while company.today <= last:
        company.live_a_day()
    tables = {
        "plants": pd.DataFrame(PLANTS.items(), columns=["plant", "region"]),
        "suppliers": pd.DataFrame(
            {"supplier": name, "lead_time_days": days} for name, (days, _) in SUPPLIERS.items()
        ),
        "products": pd.DataFrame(
            {"product": name, "list_price": price} for name, (_, _, price) in PRODUCTS.items()
        ),
        "customers": pd.DataFrame(
            {"customer": name, "channel": channel} for name, (channel, _) in CUSTOMERS.items()
        ),
    }
    for name, rows in company.rows.items():
        frame = pd.DataFrame(rows)
        tables[name] = frame[frame.iloc[:, 0].between(first, last)].reset_index(drop=True)
    return tables


def shipped() -> dict[str, pd.DataFrame]:
    """Two years, with the fault of each scenario in `scenarios.json`."""
    scenarios = json.loads(Path(__file__).with_name("scenarios.json").read_text("utf-8"))
    faults = [
        Fault(**scenario["fault"] | {"start": date.fromisoformat(scenario["fault"]["start"])})
        for scenario in scenarios
    ]
    return simulate(7, date(2024, 1, 1), date(2025, 12, 31), faults)


if __name__ == "__main__":
    for table, frame in shipped().items():
        frame.to_parquet(Path(__file__).parent / "data" / f"{table}.parquet", compression="zstd")
