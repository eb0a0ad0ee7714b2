"""What sqlrec knows about other people's files: the usual names of columns, and the well-known exports.

Names match whatever their case, spaces and punctuation. One that ends in * also matches with `id` after it.
Of `a|b`, the first that a file has is taken.
"""

from dataclasses import dataclass

_USER = "user* customer* person* visitor* member* client* reviewer* uid member_number username"
_ITEM = """item* product* movie* recipe* artist* book* article* content* track* song* anime* game*
    sku stock_code product_code item_code asin isbn iid"""
DATES = "date invoice_date order_date event_date purchase_date transaction_date"
_TIME = f"timestamp time datetime ts event_time event_timestamp created_at {DATES}"
_EVENT = "event event_type event_name action interaction_type behavior behavior_type"

#: For each kind of table, its roles and their names. Two columns with such names for one role are an error.
NAMES = {
    "events": {
        "user": _USER,
        "item": _ITEM,
        "time": _TIME,
        "event": _EVENT,
        "rating": "rating stars book_rating",
        "quantity": "quantity qty plays play_count count",
        "basket": """basket* order* invoice* transaction* cart* receipt*
            order_no order_number invoice_no invoice_number bill_no""",
        "price": "",
        "title": "",
    },
    "items": {"item": _ITEM, "available": "available"},
    "users": {"user": _USER},
    "follows": {
        "user": f"{_USER} follower* trustor* truster* source* from",
        "followed": "followed* followee* following* friend* trustee* target* follows to",
        "weight": "weight trust trust_value strength",
        "time": _TIME,
        "event": _EVENT,
    },
    "tags": {"item": _ITEM, "tag": "tag* tag_value tag_name keyword genre"},
}
#: Where a role has none of those, the first of these that a file has.
FALLBACKS = {
    "events": {
        "user": "customer_email email distinct_id user_pseudo_id anonymous_id session*",
        "item": "lineitem_sku product_sku item_sku parent_asin",
        "time": "t_dat date_created unix_review_time",
        "quantity": "lineitem_quantity qty_ordered quantity_ordered product_qty item_quantity weight",
        "price": "unit_price price lineitem_price item_price product_price",
        "title": """product_name product_title prod_name item_name item_title lineitem_name
            product_description item_description description title""",
    },
    # Each row of a catalogue is an item, so there, and only there, `id` can mean nothing else.
    "items": {"item": "id variant_sku handle parent_asin"},
    "users": {"user": "id customer_email email"},
}
#: A catalogue with no `available` gets it from the first of these that it has.
STOCK = "in_stock is_in_stock stock_status availability is_available"


@dataclass(frozen=True)
class Export:
    name: str
    kind: str
    #: A file that has all these columns is this export.
    signature: str
    #: Where a role has several columns, each row takes the first that has a value. Other roles go by name.
    columns: dict[str, str]
    #: A row with a value here is part of another row, and no event of its own.
    part_of: str = ""
    #: Rows that agree in the first of these columns share the others, which only one of them fills.
    shared: str = ""
    #: Whether it writes 0 for a guest, and for a product that has been deleted.
    zero_is_no_id: bool = False


EXPORTS = [
    Export(
        "Shopify orders",
        "events",
        "name lineitem_quantity lineitem_name",
        {"user": "email", "item": "lineitem_sku lineitem_name", "basket": "name", "title": "lineitem_name"},
    ),
    Export(
        "Shopify products",
        "items",
        "handle|url_handle title variant_sku|sku",
        {"item": "variant_sku sku"},
        shared="handle url_handle title body_html description vendor product_category type tags published status",
    ),
    Export(
        "Shopify or WooCommerce API orders",
        "events",
        "id line_items.product_id line_items.quantity",
        {"user": "customer_id", "item": "line_items.product_id", "basket": "id", "title": "line_items.name"},
        zero_is_no_id=True,
    ),
    Export(
        "WooCommerce order lines",
        "events",
        "order_item_id order_id product_id product_qty",
        {"item": "product_id", "time": "date_created"},
        zero_is_no_id=True,
    ),
    Export(
        "WooCommerce order export",
        "events",
        "order_number sku item_name item_cost",
        {
            "user": "email_billing",
            "item": "sku item_name",
            "quantity": "quantity_refund",
            "price": "item_cost",
        },
    ),
    Export("WooCommerce products", "items", "id type sku in_stock", {"item": "id"}),
    Export(
        "Magento order items",
        "events",
        "item_id order_id|increment_id sku qty_ordered",
        {"item": "sku", "quantity": "qty_ordered", "basket": "order_id|increment_id", "title": "name"},
        part_of="parent_item_id",
    ),
    Export(
        "GA4",
        "events",
        "event_timestamp event_name user_pseudo_id",
        {"user": "user_id user_pseudo_id", "time": "event_timestamp", "basket": "ecommerce.transaction_id"},
    ),
    Export(
        "Segment",
        "events",
        "anonymous_id|properties.products.product_id|properties.products.sku event timestamp",
        {
            "user": "user_id anonymous_id",
            "item": "properties.products.product_id|properties.products.sku properties.product_id|properties.sku",
            "quantity": "properties.products.quantity properties.quantity",
            "price": "properties.products.price properties.price",
            "title": "properties.products.name properties.name",
            "basket": "properties.order_id",
        },
    ),
    Export(
        "Mixpanel",
        "events",
        "event properties.distinct_id properties.time",
        {"user": "properties.distinct_id", "time": "properties.time", "basket": "properties.order_id"},
    ),
]
#: RecBole writes a type after each name, as in `user_id:token`.
TYPE_SUFFIX = r":(token|float)(_seq)?$"
#: MovieLens's files with `::` between fields have no header.
MOVIELENS = {
    "events": "user item rating timestamp",
    "items": "item title genres",
    "tags": "user item tag timestamp",
}

#: Hours ahead of UTC. Abbreviations with several common meanings, such as CST and IST, are left out.
ZONES = {
    "wet": 0,
    "west": 1,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "msk": 3,
    "sgt": 8,
    "hkt": 8,
}
ZONES |= {"jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "z": 0, "utc": 0, "gmt": 0}
ZONES |= {"edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8, "hst": -10}
#: What a report writes beside its sums.
TOTALS = r"(?i:((grand |order |sub[ -]?)?totals?( rows| count)?|sum) ?:?)"
#: What a report writes below its last row.
FOOTER = (
    r"(?i:\(?\d[\d,.]* (rows|records|baskets)( affected)?\)?|end of (report|file|data|export)|page \d+ of \d+"
    r"|(generated|exported)(( on| at| by| \d|:).*)?|(rows|records|count|(row|record) count) ?:[ \d]*)"
)
