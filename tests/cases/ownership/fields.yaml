defaults: {as: books/flux, in: books, apiVersion: example.com/v1, kind: Widget, named: sized}
cases:
- name: the owner alters its value
  as: loops/data
  old: &sized {spec: {size: 1, colour: red, disk: {class: ssd, gb: 5}}}
  change: {spec: {size: 2}}
- name: the owner removes its value
  as: loops/data
  old: *sized
  change: {spec: {size: null}}
- name: a member of the owner's group is the owner
  as: {user: engineer, groups: [data]}
  old: *sized
  change: {spec: {size: 2}}
- name: a writer of two teams has the rights of both
  as: {user: engineer, groups: [data, ml]}
  named: strict
  old: *sized
  change: {spec: {size: 2, colour: blue}}
- name: what no claim covers is free
  old: *sized
  change: {spec: {colour: blue, disk: {gb: 9}}}
- name: an altered value is restored, and the rest goes through
  old: *sized
  change: {spec: {size: 2, colour: blue}}
  patched: {spec: {size: 1}}
  warn: [ownership/field]
- name: a removed value is restored
  old: *sized
  change: {spec: {size: null}}
  patched: {spec: {size: 1}}
  warn: [ownership/field]
- name: an added value is taken out
  old: {spec: {colour: red}}
  change: {spec: {size: 2}}
  patched: {spec: {size: null}}
  warn: [ownership/field]
- name: a removed parent comes back with only the claimed value
  old: *sized
  change: {spec: {disk: null}}
  patched: {spec: {disk: {class: ssd}}}
  warn: [ownership/field]
- name: a removed spec comes back with only the claimed values
  old: *sized
  change: {spec: null}
  patched: {spec: {size: 1, disk: {class: ssd}}}
  warn: [ownership/field]
- name: a parent added only for a claimed value goes with it
  old: {spec: {size: 1}}
  change: {spec: {disk: {class: hdd}}}
  patched: {spec: {disk: null}}
  warn: [ownership/field]
- name: a parent that holds the writer's own value stays
  old: {spec: {size: 1}}
  change: {spec: {disk: {class: hdd, gb: 1}}}
  patched: {spec: {disk: {class: null}}}
  warn: [ownership/field]
- name: a parent that was empty stays
  old: {spec: {disk: {}}}
  change: {spec: {disk: {class: hdd}}}
  patched: {spec: {disk: {class: null}}}
  warn: [ownership/field]
- name: a change of type is a change
  old: *sized
  change: {spec: {size: "1"}}
  patched: {spec: {size: 1}}
  warn: [ownership/field]
- name: a map in place of a claimed number is restored
  old: *sized
  change: {spec: {size: {min: 1}}}
  patched: {spec: {size: 1}}
  warn: [ownership/field]
- name: text in place of a parent leaves nothing to restore into
  old: *sized
  change: {spec: {disk: none}}
  deny: [ownership/field spec.disk.class]
- name: a creation leaves nothing to restore into
  spec: {size: 1}
  deny: [ownership/field spec.size]
- name: a creation without the claimed value
  spec: {colour: red}
- name: a deletion is not validated by field claims
  old: *sized
  delete: true
- name: a cluster admin owns nothing
  as: {user: admin, groups: ["system:masters"]}
  old: *sized
  change: {spec: {size: 2}}
  patched: {spec: {size: 1}}
  warn: [ownership/field]
- name: a controller is not held to claims
  as: kube-system/generic-garbage-collector
  old: *sized
  change: {spec: {size: 2}}
- name: a denial names the owner and the claim
  named: strict
  old: *sized
  change: {spec: {size: 2}}
  deny: [ownership/field spec.size]
  says: [size-strict, "#data", "https://git.example.com/data"]
- name: a restored value is not among the reasons of a denial
  named: strict
  old: *sized
  change: {spec: {size: 2, colour: blue}}
  deny: [ownership/field spec.size]
- name: the finding is at the deepest changed path
  named: whole
  old: *sized
  change: {spec: {disk: {gb: 6}}}
  deny: [ownership/field spec.disk.gb]
- name: labels and annotations are claimed by glob
  named: marked
  old: &marked {metadata: {labels: {tier: gold, data.example.com/class: hot}, annotations: {backup.example.com/plan: daily}}}
  change: {metadata: {labels: {tier: null, data.example.com/class: cold, app: web}, annotations: {backup.example.com/plan: never}}}
  patched: *marked
  warn: [ownership/field]
- name: excepted labels and annotations are free
  named: marked
  old: *marked
  change: {metadata: {labels: {data.example.com/note: x}, annotations: {backup.example.com/last: today}}}
- name: a claim on a label is none on the annotation of that name
  named: marked
  old: *marked
  change: {metadata: {annotations: {tier: tin}}}
- name: an empty label is a value
  named: marked
  old: *marked
  change: {metadata: {labels: {data.example.com/pii: ""}}}
  patched: {metadata: {labels: {data.example.com/pii: null}}}
  warn: [ownership/field]
- name: removed maps of labels and annotations come back
  named: marked
  old: *marked
  change: {metadata: {labels: null, annotations: null}}
  patched: *marked
  warn: [ownership/field]
- name: an Exception lifts the restoring
  as: {user: engineer, groups: [on-call]}
  old: *sized
  change: {spec: {size: 2}}
- name: an expired Exception does not
  as: {user: migrator}
  old: *sized
  change: {spec: {size: 2}}
  patched: {spec: {size: 1}}
  warn: [ownership/field]
- name: onCreate allow lets the creator give the first value
  named: seeded
  spec: {size: 1}
- name: onCreate allow guards later values
  named: seeded
  old: *sized
  change: {spec: {size: 2}}
  patched: {spec: {size: 1}}
  warn: [ownership/field]
- name: onCreate allow does not let a value be added later
  named: seeded
  old: {spec: {colour: red}}
  change: {spec: {size: 2}}
  patched: {spec: {size: null}}
  warn: [ownership/field]
