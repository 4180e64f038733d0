title: Order
type: object
required: [placed]
properties:
  placed: {type: string, format: date-time, pattern: '^2'}
  shipped: {type: [string, "null"], format: date-time}
  host: {type: string}
  count: {type: integer, maximum: 100}
  serial: {type: integer, minimum: 0, maximum: 18446744073709551615}
  priority: {enum: [-1, 0, 1]}
  compare: {enum: ["<", "<=", c++]}
  ports:
    type: object
    patternProperties: {'^[0-9]+$': {type: string}}
    additionalProperties: false
  at:
    type: array
    minItems: 2
    prefixItems:
      - {title: latitude, type: number}
      - {title: longitude, type: number}
      - {type: number}
      - {type: string}
    items: {type: boolean}
patternProperties:
  '^x-': {type: integer}
