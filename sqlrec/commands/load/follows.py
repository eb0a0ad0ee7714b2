"""Add to `follows`. For each pair of users, the latest word stands."""

from sqlrec.commands.load.job import Job
from sqlrec.ingest.report import LoadReport

#: One row per pair, ended links too: an older export that is loaded later must not bring one back.
LATEST = "sqlrec_follow_events"
STARTS = ["follow", "followed", "follows", "friend", "add", "added", "subscribe", "trust", "connect"]
ENDS = [
    "unfollow",
    "unfollowed",
    "unfriend",
    "remove",
    "removed",
    "delete",
    "unsubscribe",
    "untrust",
    "block",
]


def load_follows(job: Job) -> None:
    cancels = job.session.current_events(job.store).get("cancels", {})
    starts = STARTS + [name.lower() for name in cancels.values()]
    ends = ENDS + [name.lower() for name in cancels]
    links = job.stored(LATEST)
    for reading in job.readings():
        staged = job.stage(reading, link_events=starts + ends)
        merged = job.workspace.table("ingest/merged_follows", rows=staged.rows, stored=links, ends=ends)
        loaded = job.workspace.record("ingest/rows_used", merged=merged)["total"]
        job.record(staged.label, LoadReport(loaded, staged.count - loaded, staged.reasons))
        links = job.workspace.subquery("ingest/without_count", merged=merged)
    if job.has_rows() and links:
        with job.publishing():
            if job.report.loaded:
                job.store.put_table(LATEST, job.engine.all_rows(links))
                view = job.engine.render("ingest/follows", latest=job.engine.published_in_view(LATEST))
                job.store.put_view("follows", view)
