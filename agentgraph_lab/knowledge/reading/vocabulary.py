"""The English that the reader knows. Nothing here names a particular table."""

import re


def listed(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def among(text: str) -> frozenset[str]:
    return frozenset(text.split())


MONTHS = listed(
    "january february march april may june july august september october november december"
)
MONTH_NUMBERS = {
    **{name: number for number, name in enumerate(MONTHS, 1)},
    **{name[:3]: number for number, name in enumerate(MONTHS, 1)},
    "sept": 9,
}
WEEKDAYS = listed("monday tuesday wednesday thursday friday saturday sunday")
COUNTS = listed("one two three four five six seven eight nine ten eleven twelve")
ORDINALS = listed("first second third fourth")
SECONDS_IN = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
CALENDAR = (
    among(
        """second seconds minute minutes hour hours day days week weeks month months quarter
        quarters half year years today yesterday last past previous prior preceding latest current
        ago earlier before after since until till through thru same yoy mom wow qoq ytd mtd qtd
        early mid latter start beginning middle end final next weekday weekdays weekend weekends
        pm starting commencing ending recent"""
    )
    | {*MONTH_NUMBERS, *WEEKDAYS, *COUNTS, *ORDINALS}
    | {f"{day}s" for day in WEEKDAYS}
)

RISES = among(
    """rise rises rose risen rising increase increases increased increasing grow grows grew grown
    growing growth jump jumps jumped jumping spike spikes spiked spiking surge surges surged surging
    climb climbs climbed climbing soar soars soared soaring up uptick upturn gain gained double
    doubled triple tripled skyrocket skyrocketed explode exploded balloon ballooned boost boosted
    bump rebound rebounded peaked uplift raised"""
)
FALLS = among(
    """fall falls fell fallen falling drop drops dropped dropping decline declines declined
    declining decrease decreases decreased decreasing dip dips dipped dipping down downturn shrink
    shrinks shrank shrunk shrinking plunge plunged plummet plummeted plummeting tank tanked tanking
    slump slumped sink sank sunk slide slid slip slipped slipping crash crashed collapse collapsed
    halve halved reduce reduced reduction tumble tumbled crater cratered dive dived nosedive
    nosedived lose losing"""
)
MOVES = among(
    """change changes changed changing move moves moved movement shift shifted differ differs
    different differently difference vary varied variance deviate deviated deviation swing improve
    improves improved improving improvement worsen worsened worsening deteriorate deteriorated
    degrade degraded degradation recover recovered slowdown slowed suffer suffered"""
)
HIGH = among("high higher more greater bigger larger longer elevated stronger strong many")
LOW = among("low lower less fewer smaller shorter weaker weak few")
JUDGEMENTS = among(
    """worse better bad good poor poorly slow slower faster unusual odd strange weird anomaly
    abnormal wrong gap flat"""
)
CHANGES = RISES | FALLS | MOVES
INQUIRIES = among(
    """why explain explains explained explanation cause causes caused causing reason reasons drive
    drives drove driven driving driver drivers behind happen happens happened happening going
    investigate diagnose contribute contributes contributed contributing contributor contributors
    responsible blame"""
)

PLANS = among(
    """plan planned forecast forecasts forecasted budget budgeted target targets expected
    expectation expectations goal quota projected projection predicted prediction"""
)
SHORT_OF = among("miss missed misses missing below under short behind shortfall lag lagged trail")
AHEAD_OF = among("beat beats beating above over exceed exceeds exceeded exceeding ahead overshoot")
VERSUS = among("vs versus against compared compare comparing comparison relative respect than")
EXCLUSIONS = among(
    "excluding exclude excl except without not non outside ignoring ignore besides omitting"
)
ARTICLES = among("the a an our my their its all any")
PREPOSITIONS = among("in for from at on to with among within via during only just where into")

RATES = among("rate rates share percentage percent proportion fraction ratio pct")
AGGREGATES = among(
    """average avg mean typical median total sum max maximum min minimum highest lowest peak
    percentile stddev distinct unique number count counts volume"""
)
FILLER = (
    ARTICLES
    | PREPOSITIONS
    | INQUIRIES
    | CHANGES
    | HIGH
    | LOW
    | JUDGEMENTS
    | among(
        """what whats which who how when did do does done doing is are was were be been being am
        has have had having get gets got gotten getting go goes went gone come came and or but of
        by so such it this that these those there here we us i me you they them your can could
        would should will may might must please tell show help find figure out look looks looked
        looking understand want need like see saw seen seeing seem seems seemed wonder
        wondering about as if then also too very really much lot lots bit little suddenly sudden
        sharply sharp steep steeply big huge large massive major main mainly most mostly biggest
        largest slight slightly significant significantly dramatic dramatically drastically
        noticeably substantially badly unexpected unexpectedly unusually abnormally surprisingly
        overall actually exactly again now recently lately still even ever off back led lead make
        makes made take took taken taking hit due because account accounts accounted root factor
        factors analyse analyze analysis break breakdown dig check give walk let lets hi hey hello
        thanks thank ok okay hmm idea ideas anyone someone something anything data dataset table
        metric figures numbers level levels period time date daily weekly monthly quarterly yearly
        annual hourly over across around instead same whose earth keep keeps kept become became
        segment segments actual actuals trend performance perform performed experience experienced
        observed noticed think know curious sure whole entire placed occur occurred recorded
        received sold sell spent utc id im ive weve didnt dont doesnt isnt wasnt arent werent
        using use based way far quite pretty somewhat considerably respect regarding ones"""
    )
)
GREATEST = among(
    """most highest largest biggest greatest top longest busiest maximum max heaviest priciest
    costliest slowest commonest hottest warmest"""
)
SMALLEST = among(
    """least fewest lowest smallest bottom shortest quietest minimum min lightest cheapest fastest
    quickest rarest youngest coldest coolest"""
)
COMPARATIVES = among(
    """quicker cheaper pricier costlier heavier lighter newer older younger hotter warmer colder
    cooler"""
)
KNOWN = (
    FILLER
    | GREATEST
    | SMALLEST
    | among("describe summarize summarise ranked sorted sort newest oldest earliest often")
    | COMPARATIVES
    | CALENDAR
    | PLANS
    | SHORT_OF
    | AHEAD_OF
    | VERSUS
    | EXCLUSIONS
    | RATES
    | AGGREGATES
    | among(
        """per each every divided between other apart aside no null empty blank present true false
        least equal equals exactly minus plus times usual usually normal normally top bottom best
        worst rank list split broken grouped group points point nearly almost roughly excluded
        meet reach everything everywhere"""
    )
)
_CODED = re.compile(
    r"q[1-4]|h[12]|w\d\d?|p\d\d|\d+(st|nd|rd|th|am|pm|x)|\d{4}[qhw]\d\d?|(19|20)\d0s"
)


def is_known(key: str) -> bool:
    return key in KNOWN or bool(_CODED.fullmatch(key))


# The lists below hold singular forms.
ANY_ROW = among("row record entry observation")
ROW_NOUNS = ANY_ROW | among(
    """order flight ticket transaction event request trip ride booking purchase payment invoice
    shipment delivery incident case call visit session signup registration application claim
    message job run post review appointment admission reservation loan transfer deal departure
    download login alert issue parcel package rental"""
)
# Quantities, which a count of rows can never stand in for.
AMOUNTS = among(
    """revenue sale profit cost expense earning margin income price fee loss saving spend tax wage
    unit dollar discount tip proceed amount value"""
)
# Words that pick out some rows, though they are not participles.
STATES = among(
    """late overdue open active inactive new lost won paid unpaid fraud fraudulent churn refund
    return error failure defect complaint bounce success successful faulty defective urgent timeout
    ontime delay chargeback dispute breach attendance readmission attrition retention"""
)
NON_ADDITIVE = among(
    """delay latency price rate ratio score duration time age temperature temp speed rating percent
    percentage pct share average avg mean median wait lag satisfaction nps csat humidity pressure
    utilization utilisation probability index level per ms ctr cpc aov accuracy tenure p50 p90 p95
    p99 grade efficiency occupancy cpm cpa cpl cac cvr roas roi arpu arpa asp adr revpar los aht
    stay waiting elapsed turnaround tat mttr runtime star gpa bmi apr rpm mpg mph kph ph
    sentiment engagement length oee marks availability uptime mass height width depth diameter
    horsepower wind acceleration displacement altitude elevation latitude longitude density
    expectancy life lifespan percap pulse cholesterol glucose"""
)
# Units of time, which make a duration of whatever is not worked, billed or lost.
TIME_UNITS = among("second sec minute min mins hour hr hrs day")
TIME_SPENT = among(
    """worked work billed billable overtime labor labour logged paid sick absence absent leave
    downtime outage lost watched watch viewed played used usage machine training"""
)
INITIALS = among("mrr arr ctr cpc cpm cpa cvr roas roi aov arpu dau wau mau fte aum")
MAYBE_RATIOS = among("margin yield conversion churn retention attrition coverage frequency")
# What is held at a moment, unless another word makes it a movement.
LEVELS = among(
    """stock inventory onhand hand mrr arr balance headcount fte backlog subscriber aum outstanding
    active dau wau mau follower enrolled enrollment enrolment census population"""
)
MOVEMENTS = among(
    """new added add change delta churn churned lost expansion contraction gained growth out sold
    received shipped movement adjustment transfer hire turnover minute hour day revenue sale fee"""
)
FLOWS = among(
    """total count number n quantity volume gmv turnover spending traffic demand energy electricity
    kwh mwh consumption production output generation rain rainfall precipitation actual budget"""
)
# Said alone, these mean a share of the rows and not a number of them.
RATE_NOUNS = among(
    "churn attrition retention conversion mortality readmission success attendance ontime"
)
PEOPLE = among(
    """customer client user patient employee member guest student passenger subscriber buyer
    shopper visitor applicant borrower driver rider resident policyholder person people staff
    worker player donor pupil learner"""
)
# Those who do the work that a row records.
OCCUPATIONS = among(
    """picker packer operator technician mechanic teacher tutor instructor coach consultant doctor
    nurse surgeon clinician physician therapist handler adjuster underwriter analyst engineer
    developer rep salesperson seller cashier clerk courier inspector supervisor reviewer approver
    officer advisor adviser recruiter"""
)
# Moves that are over quickly, and so may lie anywhere in the history.
SUDDEN = among(
    """spike spikes spiked surge surged jump jumped peak peaked dip dips dipped crash crashed plunge
    plunged plummet plummeted"""
)
# Parts of a column's name that people leave out when they speak of it.
SILENT_PARTS = among(
    """is has was flag id key no number name code count n total amount actual of at on usd eur gbp
    ms s sec second min mins minute hr hour day kg g lb km mm cm pct"""
)
ABBREVIATIONS = {
    "qty": "quantity",
    "amt": "amount",
    "avg": "average",
    "num": "number",
    "nbr": "number",
    "cnt": "count",
    "percent": "pct",
    "percentage": "pct",
    "rev": "revenue",
    "cust": "customer",
    "dest": "destination",
    "dept": "department",
    "txn": "transaction",
    "acct": "account",
    "mgr": "manager",
    "src": "source",
    "dt": "date",
    "ts": "timestamp",
    "wt": "weight",
    "yr": "year",
    "yrs": "year",
    "waiting": "wait",
    "handling": "handle",
    "impr": "impression",
    "pop": "population",
    "temp": "temperature",
}
# For each group, a column with an earlier name is preferred.
SYNONYMS = (
    listed("revenue sale turnover income gmv takings money"),
    listed("quantity unit"),
    listed("cost spend spending expense"),
    listed("customer client buyer user"),
    listed("carrier airline"),
    listed("product item sku"),
    listed("store shop branch"),
    listed("supplier vendor"),
    listed("visit session traffic"),
    listed("salary wage pay compensation payroll"),
    listed("weight mass weigh"),
    listed("student pupil learner"),
    listed("energy electricity kwh mwh"),
    listed("consumption usage"),
)
MONEY = listed("revenue sale amount total value turnover")
# What a rate is usually a part of.
RATE_BASES = listed(
    "visit session visitor impression request attempt trial view sent produced order total"
)
