import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from martlet import Gateway
from support import PAID

SENDERS = 8
KILLS = 3


@pytest.fixture
def address():
    """Bound but not listened on, so that only the gateway can take it, also while it is down."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_killing_the_gateway_loses_and_doubles_no_notification(connect, tmp_path, address):
    def start():
        command = [os.environ["MARTLET"], "dev", "--listen", address, "--data", tmp_path]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def kill():
        process.kill()
        process.communicate()

    def stream(sender, gateway):
        sent = []
        for n in count():
            if finished.is_set():
                return sent
            entries = [{**PAID, "label": f"{sender}.{n}.{entry}"} for entry in range(3)]
            sent += gateway.send_batch(entries) if sender % 2 else [gateway.send(**entries[0])]
            progress.release()

    def await_more_sends():
        while progress.acquire(blocking=False):
            pass  # These were made earlier.
        assert all(progress.acquire(timeout=30) for _ in range(50))

    progress, finished = threading.Semaphore(0), threading.Event()
    process = start()
    try:
        url = f"http://{address}"
        assert url in process.stdout.readline()
        with ThreadPoolExecutor(SENDERS) as threads:
            streams = [threads.submit(stream, sender, connect(url)) for sender in range(SENDERS)]
            try:
                for _ in range(KILLS):
                    await_more_sends()
                    kill()
                    process = start()
                await_more_sends()
            finally:
                finished.set()
        sent = sorted((it["label"], it["id"]) for stream in streams for it in stream.result())
        with Gateway(url, "demo", "dev") as gateway:
            assert sorted((it["label"], it["id"]) for it in gateway.notifications(limit=1000)) == sent
    finally:
        kill()
