# `make docs` builds the manual into site/. Any warning fails the build.
site_name: gamebias
strict: true
exclude_docs: /hooks/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# A pattern stands for the pages that it matches and that are not listed by name.
nav:
  - index.md
  - tutorial.md
  - How-to guides:
      - how-to/*.md
  - Studies:
      - studies/replication.md
      - studies/*.md
  - Reference:
      - reference/glossary.md
      - reference/configuration.md
      - reference/method.md
      - reference/*.md

theme:
  name: material
  font: false  # The default fonts come from the internet.
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # The anchors that GitHub gives, so that one link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_signature_annotations: true
            separate_signature: true
            merge_init_into_class: true
            members_order: source
            show_labels: false
            filters: ["!^_"]

hooks:
  - docs/hooks/api.py
  - docs/hooks/navigation.py
  - docs/hooks/offline_search.py
  - docs/hooks/repository_links.py
