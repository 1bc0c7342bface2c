from concurrent.futures import ThreadPoolExecutor

from django.core.management import call_command
from kombu import Connection

from config.broker import Transport


def test_the_migrations_match_the_models(db, capsys):
    call_command("makemigrations", dry_run=True)
    assert capsys.readouterr().out == "No changes detected\n"


def test_the_filesystem_broker_never_hands_over_half_a_message(tmp_path):
    folders = dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(tmp_path))
    options, padding = {**folders, "polling_interval": 0}, "x" * 500_000

    def send():
        with Connection(transport=Transport, transport_options=options) as link, link.SimpleQueue("work") as queue:
            for number in range(40):
                queue.put([number, padding])

    with (
        Connection(transport=Transport, transport_options=options) as link,
        link.SimpleQueue("work", no_ack=True) as queue,
        ThreadPoolExecutor(1) as pool,
    ):
        pool.submit(send)
        assert sorted(queue.get(timeout=30).payload for _ in range(40)) == [[number, padding] for number in range(40)]
