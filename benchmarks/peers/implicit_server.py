"""implicit's ALS behind Starlette and uvicorn. Usage: python -m benchmarks.peers.implicit_server LOG PORT"""

import sys

import msgspec
import numpy as np
import uvicorn
from implicit.als import AlternatingLeastSquares
from scipy import sparse
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from threadpoolctl import threadpool_limits

from benchmarks.peers.tables import LIST_LENGTH, read_log


def main(log: str, port: int) -> None:
    seen, users, items = read_log(log)
    seen, items = seen.astype(np.float32), [str(item) for item in items]
    user_keys, item_keys = ({str(each): key for key, each in enumerate(ids)} for ids in (users, items))
    # One request is too small to share among threads, and more iterations would not change its time.
    threadpool_limits(1, "blas")
    model = AlternatingLeastSquares(iterations=2, num_threads=1, random_state=0)
    model.fit(seen, show_progress=False)

    async def recommend(request: Request) -> Response:
        history = [item_keys[item] for item in request.query_params.getlist("item")]
        if (user := user_keys.get(request.query_params.get("user"))) is not None:
            history += seen.indices[seen.indptr[user] : seen.indptr[user + 1]].tolist()
        row = sparse.csr_matrix(
            (np.ones(len(history), np.float32), history, [0, len(history)]), (1, len(items))
        )
        best, scores = model.recommend(0, row, N=LIST_LENGTH, recalculate_user=True)
        listed = [
            {"item_id": items[key], "rank": rank, "score": score}
            for rank, (key, score) in enumerate(zip(best.tolist(), scores.tolist(), strict=True), 1)
        ]
        return Response(msgspec.json.encode({"items": listed}), media_type="application/json")

    async def health(_: Request) -> Response:
        return Response()

    app = Starlette(routes=[Route("/v1/recommend", recommend), Route("/healthz", health)])
    uvicorn.run(app, host="127.0.0.1", port=port, log_level="warning", access_log=False, proxy_headers=False)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
