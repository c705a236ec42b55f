"""Hooks for schemathesis: it logs in, meets real sales and orders, and never names a webhook URL of its own."""
import collections
import copy
import json
import os

import schemathesis
from hypothesis import strategies as st

GIVEN = json.loads(os.environ["GIVEN"])

# These would stop the sales that the other calls need, so they get spare ones.
STOPPING = {"putSale", "pauseSale", "endSale", "cancelSale", "archiveSale", "deleteSale"}

# Spillway's own formats. schemathesis makes the bad values itself, but it cannot guess the good ones.
TEXT = st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=1, max_size=12)
FORMATS = {
    "opaque-id": TEXT,
    "channel": TEXT,
    "prose": TEXT,
    "ip-range": st.sampled_from(["203.0.113.7", "203.0.113.0/24", "2001:db8::/32"]),
    "web-url": st.just(GIVEN["receiver"]),
    "checkout-url": st.just(GIVEN["receiver"] + "?order={orderId}"),
    "login-url": st.just(GIVEN["receiver"] + "?then={returnUrl}"),
}
for name, strategy in FORMATS.items():
    schemathesis.openapi.format(name, strategy)

calls = collections.Counter()
last_sale = {}


def id_of(case) -> str:
    return case.operation.definition.raw["operationId"]


@schemathesis.hook
def before_call(context, case, kwargs):
    credential = GIVEN["jwt"] if case.path.startswith("/seckill") else GIVEN["key"]
    case.headers["Authorization"] = f"Bearer {credential}"
    if case.path.startswith("/admin/webhooks"):
        keep_on_loopback(case)
    calls[id_of(case)] += 1
    count = calls[id_of(case)]
    # One call in four stays as it was generated.
    if count % 4:
        use_real_ids(case, count - count // 4)


def keep_on_loopback(case):
    if isinstance(case.body, dict) and isinstance(case.body.get("url"), str):
        case.body["url"] = GIVEN["receiver"]
    elif isinstance(case.body, (bytes, str)):
        # It may be sent as it is, so it must not be able to hold a URL.
        case.body = case.body[:4]


def use_real_ids(case, turn: int):
    def pick(kind: str) -> str:
        return GIVEN[kind][turn % len(GIVEN[kind])]

    sale = pick("spareSales" if id_of(case) in STOPPING else "sales")
    order = pick("orders")
    by_path = {"sales": sale, "orders": order, "requests": order, "webhooks": GIVEN["webhook"], "buyers": "bob"}
    kind = case.path.partition("/{id}")[0].rpartition("/")[2]
    if "{id}" in case.path and kind in by_path:
        case.path_parameters["id"] = by_path[kind]
    by_name = {"saleId": sale, "requestId": order, "token": GIVEN["tokens"].get(sale, ""), **GIVEN["fields"]}
    replace(case.query, by_name)
    replace(case.body, by_name)
    if id_of(case) == "putSale" and isinstance(case.body, dict):
        vary_a_valid_sale(case, turn)


def vary_a_valid_sale(case, turn: int):
    """A generated sale has nearly every option, and they conflict. So only what is new in it is kept."""
    changed = {name: value for name, value in case.body.items() if last_sale.get(name) != value}
    last_sale.update(copy.deepcopy(case.body))
    case.body = {**GIVEN["definition"], **changed}
    if turn % 2:
        case.path_parameters["id"] = f"new-{turn}"


def replace(value, by_name: dict):
    """A field of the wrong type stays wrong."""
    if isinstance(value, list):
        for each in value:
            replace(each, by_name)
    elif isinstance(value, dict):
        for name, inner in value.items():
            if name in by_name and type(inner) is type(by_name[name]):
                value[name] = by_name[name]
            else:
                replace(inner, by_name)


@schemathesis.hook
def after_call(context, case, response):
    with open("answers.txt", "a", encoding="utf-8") as answers:
        answers.write(f"{id_of(case)} {response.status_code}\n")
