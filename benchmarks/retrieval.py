"""How often the right example comes first for a paraphrase, by words alone and with vectors.

The questions and their paraphrases are model-written and model-labelled. Downloads the model.
"""

from common import figure

from agentgraph_lab.knowledge.domain import Domain, Example, TableMeaning
from agentgraph_lab.knowledge.retrieval import retrieve
from agentgraph_lab.knowledge.retrieval.embeddings import LocalModel
from agentgraph_lab.settings import load_settings

# An example's question, a light rewording, and one in other words.
ENGLISH = """
Which suppliers deliver late?|late deliveries by supplier|What vendors miss their due dates?
What is the revenue by region?|regional revenue totals|How much do we earn in each territory?
Which products are returned most?|top products by returns|What items do buyers send back?
How many customers cancelled?|count of customer cancellations|Number of clients who quit
What is the defect rate per plant?|defects at each plant|Which factory makes faulty goods?
How much stock is in each warehouse?|warehouse stock levels|Inventory held per depot
What is the average order value?|value of an average order|Typical basket size in dollars
Which carrier has the highest freight cost?|freight costs by carrier|Who charges most for shipping?
How long do support tickets stay open?|time that tickets are open|Helpdesk resolution speed
Which invoices are overdue?|list overdue invoices|Bills that have not been paid on time
How much overtime did staff work?|staff overtime hours|Extra hours put in by employees
Which machines broke down most often?|machine breakdowns|Equipment with frequent failures
What discount do we give by channel?|channel discounts|Price reductions online and in shops
How many new users signed up?|new user signups|Count of fresh registrations
What is the profit margin by product?|product margins|Which items make us the most money?
How much electricity does each plant use?|electricity usage of plants|Power consumed per factory
"""
CHINESE = """
哪些供应商交货延迟？|供应商延迟交货的情况|哪家厂商没有按时送到
各地区的营业额是多少？|按地区统计营业额|每个区域卖了多少钱
哪些产品退货最多？|退货最多的产品排名|什么商品经常被退回
每个仓库有多少库存？|各仓库的库存量|存货分布在哪里
各工厂的次品率是多少？|次品率最高的工厂|哪个厂质量不合格
哪些发票已经逾期？|逾期发票清单|还没按时付款的账单
"""


def main() -> None:
    LocalModel(load_settings().home).download()
    sets = {
        name: [line.split("|") for line in text.strip().splitlines()]
        for name, text in (("English", ENGLISH), ("Chinese", CHINESE))
    }
    examples = tuple(Example(row[0], "") for rows in sets.values() for row in rows)
    domain = Domain(tables={"any": TableMeaning()}, examples=examples)
    for name, rows in sets.items():
        for column, kind in ((1, "reworded"), (2, "other words")):
            firsts = []
            for vectors in (False, True):
                found = [retrieve(row[column], {}, domain, (), vectors=vectors) for row in rows]
                names = [[hit.name for hit in each.examples] for each in found]
                firsts.append(sum(r[0] in hits[:1] for r, hits in zip(rows, names, strict=True)))
            result = f"{firsts[0]} of {len(rows)} by words, {firsts[1]} with vectors"
            figure(f"{name}, {kind}: the right example comes first", result)


if __name__ == "__main__":
    main()
