// Writes a FlatBuffer's tables by field number.

/** Fields are `{ number: [method of Builder, value] }`, or an offset. */
export function table(builder, fields) {
  builder.startObject(14);
  for (const [number, field] of Object.entries(fields)) {
    if (Array.isArray(field)) builder[`addField${field[0]}`](Number(number), field[1], null);
    else if (field) builder.addFieldOffset(Number(number), field, 0);
  }
  return builder.endObject();
}

export function vector(builder, method, size, items) {
  builder.startVector(size, items.length, size);
  for (const item of items.toReversed()) builder[`add${method}`](item);
  return builder.endVector();
}
