"""Add to `follows`. For each pair of users, the latest word stands."""

from sqlrec.commands.load.job import Job
from sqlrec.ingest.report import LoadReport

#: One row per pair, ended links too: an older export that is loaded later must not bring one back.
LATEST = "sqlrec_follow_events"
STARTS = ["follow", "followed", "follows", "friend", "add", "added", "subscribe", "trust", "connect"]
ENDS = ["unfollow", "unfollowed", "unfriend", "remove", "removed", "delete", "unsubscribe", "untrust"]
ENDS += ["block"]


def load_follows(job: Job) -> None:
    cancels = job.session.current_events(job.store).get("cancels", {})
    starts = STARTS + [name.lower() for name in cancels.values()]
    ends = ENDS + [name.lower() for name in cancels]
    links, reports = job.stored(LATEST), []
    for reading in job.readings():
        staged = reading.stage(link_events=starts + ends)
        merged = job.workspace.table("ingest/merged_follows", rows=staged.rows, stored=links, ends=ends)
        loaded = job.workspace.record("ingest/rows_used", merged=merged)["total"]
        reports.append((reading.table.label, LoadReport(loaded, staged.count - loaded, staged.reasons)))
        links = job.workspace.subquery("ingest/without_count", merged=merged)
    if job.has_rows([report for _, report in reports]) and links:
        with job.publishing():
            for label, report in reports:
                job.record(label, report)
            if job.report.loaded:
                job.store.put_step(LATEST, links)
                job.store.put_view(
                    "follows", lambda find: job.engine.render("ingest/follows", latest=find(LATEST))
                )
