// The other end of views/packing.py.

export const TYPES = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  float32: Float32Array,
};

/** A packed array as a flat typed array, in row-major order. Its `shape` stays on `packed`. */
export async function unpack(packed) {
  if (ArrayBuffer.isView(packed)) return packed; // the lab's server sends arrays as they are
  const deflated = new Blob([fromBase64(packed.data)]).stream();
  const inflated = new Response(deflated.pipeThrough(new DecompressionStream("deflate")));
  const planes = new Uint8Array(await inflated.arrayBuffer());

  const Type = TYPES[packed.dtype];
  const size = Type.BYTES_PER_ELEMENT;
  const count = planes.length / size;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < size; plane++) {
    for (let i = 0; i < count; i++) bytes[i * size + plane] = planes[plane * count + i];
  }
  return new Type(bytes.buffer);
}

function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}
