overlay: 1.0.0
info:
  title: Errata, and the version for requests that name none
  version: '1'
actions:
  # The package check refers to this answer, which the file never defines.
  - x-rule: ERR-1
    target: $.components[?@.NotFound && !@.BadRequest]
    update:
      BadRequest: {$ref: '#/components/responses/Refused'}

  # Later versions leave this alone, so an upgrade moves no client that names none.
  - x-rule: VER-1
    target: $
    update: {x-uhp-default-version: '2026-09-28'}
