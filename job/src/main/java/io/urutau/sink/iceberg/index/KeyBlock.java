package io.urutau.sink.iceberg.index;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * A hash table of whole keys in one buffer, on the heap or mapped from disk. A key is a run of
 * 8-byte words, the first of which is its rank (see {@link KeyWords}).
 *
 * <p>The buffer has the words, then where each key begins, then two slots for each key. A slot
 * holds a key's number and a few bits of its hash. That makes 20 bytes for a key of one word.
 */
final class KeyBlock {
  static final int MAX_KEYS = 1 << 19;

  private static final int NUMBER_MASK = 2 * MAX_KEYS - 1;
  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

  private final ByteBuffer bytes;
  private final int keys;
  private final int startsAt;
  private final int slotsAt;
  private final long lowest;
  private final long highest;

  private KeyBlock(ByteBuffer bytes, int keys, int startsAt, long lowest, long highest) {
    this.bytes = bytes.order(ByteOrder.LITTLE_ENDIAN);
    this.keys = keys;
    this.startsAt = startsAt;
    this.slotsAt = startsAt + (keys + 1) * Integer.BYTES;
    this.lowest = lowest;
    this.highest = highest;
  }

  /** Key {@code i} is the words from {@code starts[i]} up to {@code starts[i + 1]}. */
  static KeyBlock of(long[] words, int[] starts, int keys) {
    int startsAt = Math.multiplyExact(starts[keys], Long.BYTES);
    ByteBuffer bytes =
        ByteBuffer.allocate(startsAt + (3 * keys + 1) * Integer.BYTES)
            .order(ByteOrder.LITTLE_ENDIAN);
    bytes.asLongBuffer().put(words, 0, starts[keys]);
    bytes.position(startsAt).asIntBuffer().put(starts, 0, keys + 1);
    var ranks = IntStream.range(0, keys).mapToLong(key -> words[starts[key]]).summaryStatistics();
    KeyBlock block = new KeyBlock(bytes, keys, startsAt, ranks.getMin(), ranks.getMax());
    for (int key = 0; key < keys; key++) {
      block.insert(key);
    }
    return block;
  }

  /** The same block in a copy of {@link #array}. */
  KeyBlock movedTo(ByteBuffer copy) {
    return new KeyBlock(copy, keys, startsAt, lowest, highest);
  }

  @SuppressWarnings("ByteBufferBackingArray") // Called on the whole heap buffer that of() made.
  byte[] array() {
    return bytes.array();
  }

  int keys() {
    return keys;
  }

  long lowest() {
    return lowest;
  }

  long highest() {
    return highest;
  }

  long rank(int key) {
    return word(start(key));
  }

  /**
   * Gives the number of each key here that is also in {@code wanted}, walking the smaller block.
   */
  void match(KeyBlock wanted, IntConsumer found) {
    if (keys <= wanted.keys) {
      for (int key = 0; key < keys; key++) {
        if (wanted.find(this, key, unused -> {})) {
          found.accept(key);
        }
      }
    } else {
      for (int key = 0; key < wanted.keys; key++) {
        find(wanted, key, found);
      }
    }
  }

  private boolean find(KeyBlock other, int otherKey, IntConsumer found) {
    long rank = other.rank(otherKey);
    if (rank < lowest || rank > highest) {
      return false;
    }
    boolean any = false;
    long hash = other.hash(otherKey);
    for (int slot = home(hash); entry(slot) != 0; slot = next(slot)) {
      int entry = entry(slot);
      int key = (entry & NUMBER_MASK) - 1;
      if (((entry ^ (int) hash) & ~NUMBER_MASK) == 0 && same(key, other, otherKey)) {
        found.accept(key);
        any = true;
      }
    }
    return any;
  }

  private void insert(int key) {
    long hash = hash(key);
    int slot = home(hash);
    while (entry(slot) != 0) {
      slot = next(slot);
    }
    bytes.putInt(slotsAt + slot * Integer.BYTES, ((int) hash & ~NUMBER_MASK) | (key + 1));
  }

  private boolean same(int key, KeyBlock other, int otherKey) {
    int start = start(key);
    int otherStart = other.start(otherKey);
    int length = start(key + 1) - start;
    boolean same = length == other.start(otherKey + 1) - otherStart;
    for (int i = 0; same && i < length; i++) {
      same = word(start + i) == other.word(otherStart + i);
    }
    return same;
  }

  private long hash(int key) {
    long hash = 0;
    for (int at = start(key), end = start(key + 1); at < end; at++) {
      hash = (hash ^ word(at)) * GOLDEN_RATIO;
      hash ^= hash >>> Integer.SIZE;
    }
    return hash * GOLDEN_RATIO;
  }

  private int home(long hash) {
    return (int) (((hash >>> Integer.SIZE) * 2 * keys) >>> Integer.SIZE);
  }

  private int next(int slot) {
    return slot + 1 == 2 * keys ? 0 : slot + 1;
  }

  private int entry(int slot) {
    return bytes.getInt(slotsAt + slot * Integer.BYTES);
  }

  private int start(int key) {
    return bytes.getInt(startsAt + key * Integer.BYTES);
  }

  private long word(int at) {
    return bytes.getLong(at * Long.BYTES);
  }
}
