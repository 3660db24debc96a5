defaults: {as: books/flux, in: books, apiVersion: example.com/v1, kind: Widget, named: listed}
cases:
- name: named entries are reordered freely
  old: &parts {spec: {parts: [&a {name: a, limit: 1}, &gpu {name: gpu, limit: 2}, &c {name: c}]}}
  change: {spec: {parts: [*c, *gpu, *a]}}
- name: a value is restored into the entry of its name
  old: *parts
  change: {spec: {parts: [{name: gpu, limit: 9, note: x}, *c, *a]}}
  patched: {spec: {parts: [{name: gpu, limit: 2, note: x}, *c, *a]}}
  warn: [ownership/field]
- name: entries without a claimed value come and go
  old: *parts
  change: {spec: {parts: [{name: d}, *a, *gpu]}}
- name: a new entry stays, without its claimed value
  old: *parts
  change: {spec: {parts: [{name: d, limit: 4}, *a, *gpu, *c]}}
  patched: {spec: {parts: [{name: d}, *a, *gpu, *c]}}
  warn: [ownership/field]
- name: removing an entry that holds a claimed value
  old: *parts
  change: {spec: {parts: [*gpu, *c]}}
  deny: ["ownership/field spec.parts[0].limit"]
- name: removing the list that holds it
  old: *parts
  change: {spec: {parts: null}}
  deny: [ownership/field spec.parts]
- name: renaming it
  old: *parts
  change: {spec: {parts: [{name: z, limit: 1}, *gpu, *c]}}
  deny: [ownership/field spec.parts]
- name: the owner removes it
  as: loops/data
  old: *parts
  change: {spec: {parts: [*c]}}
- name: entries without names are paired by position
  old: &unnamed {spec: {parts: [{id: 1, limit: 1}, {id: 2, limit: 2}]}}
  change: {spec: {parts: [{id: 2, limit: 2}, {id: 1, limit: 1}]}}
  patched: {spec: {parts: [{id: 2, limit: 1}, {id: 1, limit: 2}]}}
  warn: [ownership/field]
- name: an entry is appended to them freely
  old: *unnamed
  change: {spec: {parts: [{id: 1, limit: 1}, {id: 2, limit: 2}, {id: 3}]}}
- name: a repeated name means pairing by position
  old: {spec: {parts: [*a]}}
  change: {spec: {parts: [{name: a, limit: 9}, *a]}}
  deny: ["ownership/field spec.parts[1].limit"]
- name: a star covers the values of a map
  old: {spec: {pools: {east: {limit: 1}}}}
  change: {spec: {pools: {east: {limit: 2, note: x}}}}
  patched: {spec: {pools: {east: {limit: 1}}}}
  warn: [ownership/field]
- name: a filter leaves other entries free
  named: filtered
  old: *parts
  change: {spec: {parts: [*gpu, {name: a, limit: 9}]}}
- name: a filter guards its entry
  named: filtered
  old: *parts
  change: {spec: {parts: [*a, {name: gpu, limit: 9, note: x}, *c]}}
  patched: *parts
  warn: [ownership/field]
- name: a wholly claimed entry is put back in its place
  named: filtered
  old: *parts
  change: {spec: {parts: [{name: d}, *a, *c]}}
  patched: {spec: {parts: [{name: d}, *a, *gpu, *c]}}
  warn: [ownership/field]
- name: it is put back when its list is gone
  named: filtered
  old: *parts
  change: {spec: {parts: null}}
  patched: {spec: {parts: [*gpu]}}
  warn: [ownership/field]
- name: it is put back beside its renamed copy
  named: filtered
  old: {spec: {parts: [*gpu]}}
  change: {spec: {parts: [{name: tpu, limit: 2}]}}
  patched: {spec: {parts: [*gpu, {name: tpu, limit: 2}]}}
  warn: [ownership/field]
- name: a wholly claimed entry that is added is taken out
  named: filtered
  old: {spec: {parts: [*a]}}
  change: {spec: {parts: [*gpu, *a, *c]}}
  patched: {spec: {parts: [*a, *c]}}
  warn: [ownership/field]
- name: a filter compares numbers
  named: filtered
  old: &ports {spec: {ports: [{name: web, port: 443, tls: strict}]}}
  change: {spec: {ports: [{name: web, port: 443, tls: none}]}}
  patched: *ports
  warn: [ownership/field]
- name: changing a filter's key is no way out
  named: filtered
  old: *ports
  change: {spec: {ports: [{name: web, port: 444, tls: none}]}}
  patched: *ports
  warn: [ownership/field]
- name: nor a way in
  named: filtered
  old: &plain {spec: {ports: [{name: web, port: 80, tls: none}]}}
  change: {spec: {ports: [{name: web, port: 443, tls: none}]}}
  patched: *plain
  warn: [ownership/field]
- name: the key is free where the entry holds no claimed value
  named: filtered
  old: {spec: {ports: [{name: web, port: 443}]}}
  change: {spec: {ports: [{name: web, port: 444}]}}
- name: order counts where the list is claimed
  named: ordered
  old: *parts
  change: {spec: {parts: [*c, *gpu, *a]}}
  patched: *parts
  warn: [ownership/field]
- name: a claimed list is restored from several changes at once
  named: ordered
  old: *parts
  change: {spec: {parts: [{name: d}, *c, {name: a, limit: 5}]}}
  patched: *parts
  warn: [ownership/field]
- name: a claimed list of plain values
  named: ordered
  old: &words {spec: {parts: [a, b, c]}}
  change: {spec: {parts: [c]}}
  patched: *words
  warn: [ownership/field]
- name: the owner reorders its list
  as: loops/data
  named: ordered
  old: *parts
  change: {spec: {parts: [*c, *gpu, *a]}}
- name: onCreate allow lets entries come and go with their values
  named: seeded
  old: *parts
  change: {spec: {parts: [{name: d, limit: 4}, *gpu]}}
- name: so renaming an entry resets its value
  named: seeded
  old: *parts
  change: {spec: {parts: [{name: z, limit: 9}, *gpu, *c]}}
- name: an entry that stays is still guarded
  named: seeded
  old: *parts
  change: {spec: {parts: [{name: a, limit: 9}, *gpu, {name: c, limit: 3}]}}
  patched: *parts
  warn: [ownership/field]
