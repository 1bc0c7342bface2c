"""The Celery app. Tasks are idempotent nudges: the store records what is owed, so a lost message loses nothing."""

from celery import Celery
from django.conf import settings

app = Celery("assay", include=["apps.accounts.tasks", "apps.turns.tasks"])

_sweep = min(30, settings.ASSAY_TURN_TIMEOUT)
app.conf.update(
    task_ignore_result=True,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    beat_schedule={
        "seal abandoned turns": {
            "task": "apps.turns.tasks.seal_abandoned_turns",
            "schedule": _sweep,
            "options": {"expires": 10 * _sweep},
        },
        "forget expired sign-ins": {"task": "apps.accounts.tasks.forget_expired_sign_ins", "schedule": 3600},
    },
)

if settings.ASSAY_REDIS_URL:
    app.conf.update(broker_url=settings.ASSAY_REDIS_URL)
else:
    _queue = settings.ASSAY_HOME / "queue"
    _queue.mkdir(exist_ok=True)
    app.conf.update(
        broker_url="filesystem://localhost//",
        broker_transport="config.broker:Transport",
        broker_transport_options=dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(_queue)),
    )
