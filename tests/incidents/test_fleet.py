"""The shipped unit's command and alerts, with the real Prometheus and node_exporter."""

import configparser
import json
import shlex
import subprocess

from harness import EVTOP, TOP, needs_root, output_of, wait_until

ALERTS = TOP / "systemd/evtop-alerts.yml"
PROMETHEUS = f"""
global: {{ scrape_interval: 500ms, evaluation_interval: 500ms }}
rule_files: [{ALERTS}]
scrape_configs:
  - job_name: node
    static_configs: [{{ targets: ["127.0.0.1:9100"] }}]
"""
FETCH = """
import sys, urllib.request
try:
    print(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[1]).read().decode())
except OSError:
    print("{}")
"""


def test_the_alerts_are_well_formed():
    assert "2 rules found" in output_of("promtool", "check", "rules", ALERTS)


@needs_root
def test_a_staged_incident_fires_the_alert(stage):
    def ask(path):
        answer = stage.shell(shlex.join(["python3", "-c", FETCH, f"http://127.0.0.1:9090/api/v1/{path}"]))
        return json.loads(answer).get("data", {})

    place = stage.directory
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(TOP / "systemd/evtop-export.service")
    service = unit["Service"]
    kept = ",".join("+" + name[4:].lower() for name in service["CapabilityBoundingSet"].split())
    flags = shlex.split(service["ExecStart"].replace(service["ReadWritePaths"], str(place)))[1:]
    stage.incident("never-accept", 8001)
    stage.start("setpriv", "--no-new-privs", f"--bounding-set=-all,{kept}", EVTOP, *flags, "--delay", 1)
    stage.start("prometheus-node-exporter", "--web.listen-address=127.0.0.1:9100",
                "--collector.disable-defaults", "--collector.textfile",
                f"--collector.textfile.directory={place}", stderr=subprocess.DEVNULL)
    (place / "prometheus.yml").write_text(PROMETHEUS)
    stage.start("prometheus", f"--config.file={place}/prometheus.yml", f"--storage.tsdb.path={place}/data",
                "--web.listen-address=127.0.0.1:9090", stderr=subprocess.DEVNULL)

    (alert,) = wait_until(lambda: [alert for alert in ask("alerts").get("alerts", [])
                                   if alert["labels"]["rule"] == "listen_overflow"], "the alert")
    assert (alert["state"], alert["labels"]["severity"]) == ("firing", "critical")
    assert alert["annotations"]["summary"] == \
        "listen_overflow on 127.0.0.1:9100: tcp 127.0.0.1:8001, process never-accept"
    assert ask("query?query=evtop_host_memory_ratio")["result"]
    (written,) = ask("query?query=node_textfile_mtime_seconds")["result"]
    assert written["metric"]["file"].endswith("evtop.prom")
