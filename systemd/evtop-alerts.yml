# Prometheus's alerts for what evtop-export.service writes. List this file under rule_files.
# A finding has lasted already, and does not flap, so the first alert needs no "for".
groups:
  - name: evtop
    rules:
      - alert: EvtopFinding
        expr: evtop_finding_duration_seconds
        annotations:
          summary: >-
            {{ $labels.rule }} on {{ $labels.instance }}: {{ $labels.subject }}
            {{- if $labels.culprit }}, process {{ $labels.culprit }}{{ end }}
          description: >-
            It has lasted {{ $value | humanizeDuration }}.
            On that machine, evtop --why has the figures and what to try.

      - alert: EvtopSilent
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?evtop\\.prom"} > 120
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: evtop has stopped writing on {{ $labels.instance }}, so its findings are old
