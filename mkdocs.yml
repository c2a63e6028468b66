site_name: onrecord
site_description: One long-term memory for all of your AI agents.
strict: true
use_directory_urls: false # so that the built site also opens from disk

theme:
  name: readthedocs
  highlightjs: false # it would come from a CDN
  navigation_depth: 2
  sticky_navigation: false
extra_css: [site.css]

markdown_extensions:
  - toc: { permalink: true }
  - pymdownx.superfences # code blocks inside numbered steps
  - pymdownx.highlight: { noclasses: true }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Overview: index.md
  - Tutorial: tutorial.md
  - Troubleshooting: troubleshooting.md
  - Glossary: glossary.md
  - Concepts:
      - concepts/trust.md
      - concepts/sessions.md
      - concepts/guard.md
      - concepts/staleness.md
      - concepts/forgetting.md
  - Everyday tasks:
      - how-to/install.md
      - how-to/connect-agents.md
      - how-to/import.md
      - how-to/correct-and-forget.md
      - how-to/review.md
      - how-to/privacy.md
      - how-to/projects.md
      - how-to/search.md
  - Devices and teams:
      - how-to/sync.md
      - how-to/backup.md
      - how-to/share.md
      - how-to/team-server.md
      - how-to/postgres.md
  - Organising memory:
      - how-to/packs.md
      - how-to/promote.md
      - how-to/shared-state.md
      - how-to/receipts.md
  - Your own programs:
      - how-to/python.md
      - how-to/memory.md
      - how-to/rest.md
      - how-to/frameworks.md
  - Reference:
      - reference/commands.md
      - reference/command-line.md
      - reference/python.md
      - reference/hosts.md
      - reference/platforms.md
      - reference/hooks.md
      - reference/capture.md
      - reference/mcp.md
      - reference/imports.md
      - reference/trust.md
      - reference/grounding.md
      - reference/recall.md
      - reference/staleness.md
      - reference/receipts.md
      - reference/vault.md
      - reference/console.md
      - reference/sync.md
      - reference/backups.md
      - reference/uamp.md
      - reference/packs.md
      - reference/memory.md
      - reference/adapters.md
      - reference/server.md
      - reference/formats.md
      - reference/limits.md
  - Evidence:
      - evidence/threat-model.md
      - evidence/screening.md
      - evidence/recall.md
      - evidence/sessions.md
      - evidence/speed.md
      - evidence/storage.md
      - evidence/servers.md
      - evidence/packs.md
  - The project:
      - architecture.md
      - origins.md
