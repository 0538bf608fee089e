"""Streams fixes to scoiid, sending again what a lost connection left unacknowledged, then queries.

pip install grpcio grpcio-tools
python client.py 127.0.0.1:7411 example
"""

import sys
import time
from pathlib import Path
from typing import Any

import grpc

sys.path.append(str(Path(__file__).resolve().parents[2] / "proto"))
ingest, sites, queries = (
    grpc.protos(f"scoii/v1/{name}.proto") for name in ("ingest", "site", "range")
)
service = grpc.services("scoii/v1/service.proto")

NINE_O_CLOCK = 1_740_819_600  # on 1 March 2025, in Unix seconds
PASSING = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED)


def make_batch(site: str, minute: int) -> Any:
    """Ten trolleys report every second, from the shop and after ten minutes from outside it."""
    batch = ingest.IngestRequest(site=site, batch_id=minute)
    for second in range(minute * 60, minute * 60 + 60):
        for trolley in range(10):
            batch.fixes.add(
                object=f"trolley-{trolley}",
                time={"seconds": NINE_O_CLOCK + second},
                floor="1",
                x=trolley,
                y=5 if minute < 10 else 15,
            )
    return batch


def send(stub: Any, batches: list[Any]) -> None:
    """Acknowledgements come in order, and a fix that is sent twice counts once."""
    done = failures = 0
    while done < len(batches):
        try:
            for ack in stub.Ingest(iter(batches[done:])):
                if ack.receipt.rejected_index:
                    sys.exit(f"batch {ack.batch_id} has rejected fixes: {ack.receipt}")
                done, failures = done + 1, 0
        except grpc.RpcError as error:
            failures += 1
            if error.code() not in PASSING or failures > 8:
                raise
            print(f"trying again: {error.details()}", file=sys.stderr)
            time.sleep(0.1 * 2**failures)


def main(server: str, site: str) -> None:
    with grpc.insecure_channel(server) as channel:
        stub = service.ScoiiServiceStub(channel)

        outline = {"xy": [0, 0, 10, 0, 10, 10, 0, 10]}
        shop = sites.Cell(id="shop", floors=["1"], polygons=[{"rings": [outline]}])
        stub.UploadPlan(iter([sites.UploadPlanRequest(site=site, cells=[shop])]))

        send(stub, [make_batch(site, minute) for minute in range(20)])

        request = queries.RangeQueryRequest(site=site)
        while True:
            page = stub.RangeQuery(request, timeout=30)
            for row in page.rows:
                print(
                    f"{row.cell}: {row.fixes} fixes, {row.visitors} visitors, {row.dwell_s:.0f} s"
                )
            if not page.next_page_token:
                break
            request.page_token = page.next_page_token


if __name__ == "__main__":
    main(*sys.argv[1:])
