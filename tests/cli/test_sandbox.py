import json
import signal
import subprocess
from pathlib import Path

import pytest
import requests

from tests.support.workspace import TRUEPLAN


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_prints_a_working_environment_logs_requests_and_stops_cleanly(stop):
    command = [TRUEPLAN, "sandbox", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            environment = json.loads(process.stdout.readline())
            url = f"https://{environment['ARM_METADATA_HOSTNAME']}"
            with requests.Session() as session:
                session.trust_env = False
                answer = session.get(
                    f"{url}/metadata/endpoints?api-version=2022-09-01", verify=environment["SSL_CERT_FILE"]
                )
        finally:
            process.send_signal(stop)
        log = process.stderr.read()

    assert answer.json()["resourceManager"] == url
    assert "200 GET /metadata/endpoints" in log
    assert process.returncode == 0
    assert not Path(environment["SSL_CERT_FILE"]).exists()


def test_a_port_in_use_gets_one_clear_message(sandbox):
    port = sandbox.url.rpartition(":")[2]

    run = subprocess.run([TRUEPLAN, "sandbox", "--port", port], capture_output=True, text=True, timeout=60)

    assert run.returncode == 1
    assert f"cannot listen on port {port}" in run.stderr
    assert "Traceback" not in run.stderr
