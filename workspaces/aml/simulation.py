"""A synthetic bank: half a year of everyday payments, with laundering schemes planted among them.

python simulation.py    # writes data/ and planted.json again
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

START, DAYS, MONTHS = pd.Timestamp("2025-01-01"), 181, (0, 31, 59, 90, 120, 151)
MOTIFS = ("cycle", "fan_in", "fan_out", "scatter_gather", "pass_through", "structuring")
KINDS = {"person": 600, "savings": 150, "company": 30, "merchant": 25, "landlord": 12, "agent": 3}


class Bank:
    """Times are days since the start. An account's number says nothing about its kind."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        numbers = iter(self.random.permutation(sum(KINDS.values())) + 1)
        self.accounts = {
            kind: np.array([f"A{next(numbers)}" for _ in range(count)])
            for kind, count in KINDS.items()
        }
        self.people = self.accounts["person"]
        self.rows: list[tuple[str, str, float, float]] = []

    def pay(self, senders, receivers, amounts, days) -> None:
        columns = np.broadcast_arrays(*map(np.atleast_1d, (senders, receivers, amounts, days)))
        self.rows += zip(*(column.tolist() for column in columns), strict=True)

    def some(self, kind: str, count: int | None = None, repeat: bool = False):
        return self.random.choice(self.accounts[kind], count, replace=repeat)

    def spread(self, middle: float, sigma: float, count: int | None = None):
        return middle * self.random.lognormal(0, sigma, count)

    def daytime(self, count: int | None = None):
        return self.random.integers(0, DAYS, count) + self.random.uniform(0.33, 0.9, count)

    def transfers(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.rows, columns=["from_account", "to_account", "amount", "day"])
        frame = frame[(frame["day"] < DAYS) & (frame["from_account"] != frame["to_account"])]
        frame = frame.sort_values("day", ignore_index=True).round({"amount": 2})
        frame["booked_at"] = START + pd.to_timedelta((frame.pop("day") * 86_400).round(), "s")
        frame.insert(0, "transfer_id", np.arange(1, len(frame) + 1))
        return frame


def wages_and_bills(bank: Bank) -> None:
    """Payroll fans out, rent fans in, and a sweep passes most of a salary straight on."""
    random, months = bank.random, np.array(MONTHS)
    pay_day = dict(zip(bank.accounts["company"], random.integers(22, 28, 30) + 0.3, strict=True))
    savings = dict(zip(bank.people, bank.accounts["savings"], strict=False))
    broker = bank.some("agent")
    for person in bank.people:
        employer, salary = bank.some("company"), bank.spread(2800, 0.35)
        # Some start or leave a job within the half year.
        worked = months[random.integers(0, 6) :] if random.random() < 0.1 else months
        days = worked + pay_day[employer]
        bank.pay(employer, person, bank.spread(salary, 0.01, len(days)), days)
        if employer in bank.accounts["company"][:4]:
            bank.pay(employer, person, salary * random.uniform(1.5, 3), 73.4)
        if random.random() < 0.5:
            bank.pay(
                person, bank.some("landlord"), round(salary * 0.3, -1), months + random.random()
            )
        if person in savings:
            swept = salary * random.uniform(0.3, 0.98)
            bank.pay(person, savings[person], swept, days + 0.2)
            if random.random() < 0.3:
                bank.pay(savings[person], broker, swept, days + 1.2)


def shopping(bank: Bank) -> None:
    """Merchants collect from hundreds, have sales, give refunds and sweep their takings."""
    random, shops = bank.random, bank.accounts["merchant"]
    popularity = 1 / np.arange(1, len(shops) + 1)
    ticket = bank.spread(35, 0.7, len(shops))
    count = 14_000
    shop = random.choice(len(shops), count, p=popularity / popularity.sum())
    buyers, days = bank.some("person", count, True), bank.daytime(count)
    amounts = bank.spread(1, 0.7, count) * ticket[shop]
    bank.pay(buyers, shops[shop], amounts, days)
    bank.pay(shops[shop[:150]], buyers[:150], amounts[:150], days[:150] + random.uniform(0, 9, 150))
    for at, name in enumerate(shops):
        takings = np.bincount((days[shop == at] // 7).astype(int), amounts[shop == at])
        weeks = np.flatnonzero(takings)
        bank.pay(name, bank.some("company"), takings[weeks] * 0.97, weeks * 7 + 7.4)
    for name in bank.some("merchant", 2):
        bank.pay(bank.some("person", 120), name, 59.0, bank.daytime() + random.uniform(0, 2, 120))
    for player in bank.some("person", 40):
        parts = random.integers(2, 6)
        bank.pay(player, shops[-1], 4.99, bank.daytime() + random.uniform(0, 0.1, parts))


def private_life(bank: Bank) -> None:
    """Friends pay round sums in circles, chip in for gifts, and buy cars and houses."""
    random, people = bank.random, bank.people
    payer = random.integers(0, len(people), 2500)
    friend = payer // 10 * 10 + random.integers(0, 10, 2500)
    sums = bank.spread(45, 1, 2500)
    sums = np.where(random.random(2500) < 0.6, np.ceil(sums / 10) * 10, sums)
    bank.pay(people[payer], people[friend], sums, bank.daytime(2500))
    strangers = (bank.some("person", 700, True) for _ in range(2))
    bank.pay(*strangers, bank.spread(250, 1.4, 700), bank.daytime(700))
    for organiser in bank.some("person", 8):
        count, share, day = random.integers(5, 14), random.choice([10, 20, 25, 50]), bank.daytime()
        bank.pay(bank.some("person", count), organiser, share, day + random.uniform(0, 3, count))
        bank.pay(organiser, bank.some("merchant"), count * share, day + 4)
    gifts = random.choice([30, 50, 50, 100, 100, 150, 200], 30)
    bank.pay(bank.some("person", 30), bank.some("person"), gifts, 130 + random.uniform(0, 6, 30))
    for _ in range(25):
        (buyer, seller), agent, day = bank.some("person", 2), bank.some("agent"), bank.daytime()
        price = round(bank.spread(60_000, 0.7), -2)
        bank.pay([buyer, agent], [agent, seller], [price, price * 0.985], [day, day + 2])
    for _ in range(12):
        (one, other), day = bank.some("person", 2), bank.daytime()
        loan = round(bank.spread(2000, 0.6), -2)
        bank.pay([one, other], [other, one], loan, [day, day + random.uniform(3, 60)])
        bank.pay(*bank.some("person", 2), loan, bank.daytime() + np.arange(2))


def trade(bank: Bank) -> None:
    """Companies pay each other large sums, so chance makes many cycles among them."""
    firms = (bank.some("company", 1200, True) for _ in range(2))
    bank.pay(*firms, bank.spread(6000, 1, 1200), bank.daytime(1200))


def plant(bank: Bank, motif: str) -> list[str]:
    """One scheme among accounts that also lead ordinary lives. Gives its accounts."""
    random = bank.random
    day, pace = random.uniform(5, DAYS - 30), np.exp(random.uniform(np.log(0.1), np.log(2.5)))
    total = np.exp(random.uniform(np.log(3000), np.log(90_000)))
    cut, width = random.uniform(0.002, 0.06), int(random.integers(5, 13))
    if motif in ("cycle", "pass_through"):
        hops = int(random.integers(3, 8) if motif == "cycle" else random.integers(4, 7))
        members = bank.some("person", hops + (motif != "cycle"))
        amounts = total * np.cumprod(1 - cut * random.uniform(0.3, 1.5, hops))
        days = day + np.cumsum(pace * random.uniform(0.2, 1.5, hops))
        bank.pay(members[:hops], np.roll(members, -1)[:hops], amounts, days)
        return members.tolist()
    days = day + random.uniform(0, 3 * pace, width)
    parts = bank.spread(total / width, random.choice([0.03, 0.1, 0.35]), width)
    if motif == "structuring":
        members = bank.some("person", 2)
        limit = random.choice([1000, 3000, 5000, 10_000])
        bank.pay(*members, limit * random.uniform(0.85, 0.995, width), days)
        return members.tolist()
    hub, far, *mules = bank.some("person", width + 2).tolist()
    if motif == "scatter_gather":
        bank.pay(hub, mules, parts, days)
        bank.pay(mules, far, parts * (1 - cut), days + pace * random.uniform(0.2, 1.5, width))
        return [hub, far, *mules]
    passed_on = random.random() < 0.6
    if motif == "fan_in":
        bank.pay(mules, hub, parts, days)
        if passed_on:
            bank.pay(hub, far, parts.sum() * (1 - cut), days.max() + pace)
    else:
        bank.pay(hub, mules, parts, days)
        if passed_on:
            bank.pay(far, hub, parts.sum() * (1 + cut), day - pace)
    return [hub, *mules, *[far] * passed_on]


def simulate(seed: int, motifs: tuple[str, ...] = MOTIFS) -> tuple[dict, list[dict]]:
    """The tables, and the schemes that were planted."""
    bank = Bank(seed)
    for everyday in (wages_and_bills, shopping, private_life, trade):
        everyday(bank)
    planted = [{"motif": motif, "accounts": plant(bank, motif)} for motif in motifs]
    kinds = [(name, kind) for kind, names in bank.accounts.items() for name in names.tolist()]
    accounts = pd.DataFrame(sorted(kinds), columns=["account", "kind"])
    return {"transfers": bank.transfers(), "accounts": accounts}, planted


if __name__ == "__main__":
    folder = Path(__file__).parent
    tables, schemes = simulate(2025)
    (folder / "data").mkdir(exist_ok=True)
    for table, rows in tables.items():
        rows.to_parquet(folder / "data" / f"{table}.parquet", compression="zstd", index=False)
    lines = ",\n".join(f"  {json.dumps(scheme)}" for scheme in schemes)
    (folder / "planted.json").write_text(f"[\n{lines}\n]\n")
