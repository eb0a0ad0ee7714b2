"""The contract of the SQL functions on PostgreSQL."""

import pytest

from sqlrec.models import KINDS
from tests.function_helpers import assert_functions_agree
from tests.servers import postgres  # noqa: F401
from tests.warehouse_helpers import POSTGRES, REFUSE, SOURCES, put_site

pytestmark = POSTGRES


@pytest.mark.parametrize("model", [kind for kind in KINDS if kind not in REFUSE["postgres"]])
def test_every_models_functions_give_the_ranks_of_recommend(postgres, model):  # noqa: F811
    put_site(postgres)
    with postgres.connect(**SOURCES) as rec:
        rec.build(model=model)
        assert_functions_agree(rec)
