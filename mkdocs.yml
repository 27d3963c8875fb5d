site_name: causal-ensemble
site_dir: build/site
use_directory_urls: false  # so that the site also works from disk
theme:
  name: readthedocs
  highlightjs: false  # it would come from another site
validation:
  anchors: warn
markdown_extensions: [tables, toc, fenced_code]
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/
plugins:
  - mkdocstrings:
      handlers:
        python:
          options:
            force_inspection: true  # options join the signatures when the package is imported
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_signature: false
            show_bases: false
            heading_level: 3
nav:
  - index.md
  - Learn:
      - tutorial.md
      - studies/observational.md
      - studies/trial.md
      - studies/panel.md
      - studies/survival.md
      - studies/policy.md
  - Bring your data:
      - tables.md
      - designs.md
      - series.md
  - Look, ask and object:
      - app.md
      - assistant.md
      - knowledge.md
      - names.md
      - effects.md
      - estimators.md
      - networks.md
  - Run it regularly:
      - service.md
      - speed.md
  - Decide whether to trust it:
      - accuracy.md
      - method.md
      - experts.md
      - paper.md
  - Look something up:
      - usage.md
      - reference.md
      - formats.md
      - development.md
