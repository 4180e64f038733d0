$defs:
  Bounds:
    type: object
    properties:
      max: {type: number, maximum: 100}
      n: {type: number, minimum: 0}
      tenth: {type: number, minimum: 0.1, maximum: 0.1}
      lt: {type: number, exclusiveMaximum: 1}
      pos: {type: array, items: {type: number, exclusiveMinimum: 0}}
      min: {type: number, minimum: 9007199254740993}
      big: {type: number, maximum: 9223372036854775807, default: 9223372036854775807}
      twice: {type: number, exclusiveMinimum: 1, minimum: 1.00000000000000002}
      narrow: {type: number, exclusiveMinimum: 1, exclusiveMaximum: 1.0000000000000002}
  Flags:
    type: object
    properties: {name: {type: string}, deleteAll: {const: true}}
  Either:
    type: object
    properties: {v: {const: 1}, a: {type: integer}, b: {const: true}}
    oneOf: [{required: [a]}, {required: [b]}]
  Place:
    anyOf: [{$ref: '#/$defs/Room'}, {$ref: '#/$defs/Link'}]
  Room: {type: object, properties: {locked: {const: true}, kind: {const: room}}}
  Link: {type: object, properties: {locked: {const: false}, kind: {const: link}}}
  Action:
    oneOf: [{$ref: '#/$defs/Drop'}, {$ref: '#/$defs/Keep'}]
  Drop: {type: object, required: [op], properties: {op: {const: drop}, scope: {const: all}}}
  Keep: {type: object, required: [op], properties: {op: {const: keep}, scope: {const: one}}}
  Times:
    type: object
    properties:
      since: {type: string, format: date-time, default: '2020-01-01T00:00:00Z'}
      until: {type: [string, "null"], format: date-time, default: '2021-01-01T00:00:00Z'}
      never: {type: string, format: date-time, default: ''}
