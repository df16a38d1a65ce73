package io.urutau.source.kafka.message;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads a message's key or value in its format. One thread uses it. */
final class Documents {
  private static final int FRAME_BYTES = 5;
  private static final int MOST_PREFIXES = 8;
  private static final byte[] PAYLOAD = ",\"payload\":".getBytes(StandardCharsets.US_ASCII);

  private final @Nullable Registry registry;

  /** Connect repeats the same schema at the start of each message, where it is only compared. */
  private final Deque<Prefix> prefixes = new ArrayDeque<>();

  /**
   * A value with all that its schema says applied to it.
   *
   * @param schema null if it came without one
   */
  record Document(@Nullable Object value, @Nullable Meaning schema) {}

  private record Prefix(ByteBuffer bytes, Meaning schema) {}

  Documents(@Nullable Registry registry) {
    this.registry = registry;
  }

  static boolean isFramed(byte[] bytes) {
    return bytes.length >= FRAME_BYTES && bytes[0] == 0;
  }

  Document avro(byte[] bytes) {
    if (!isFramed(bytes)) {
      throw new Undecodable("it does not begin with a zero byte and a schema id");
    }
    Registry.Known known = Objects.requireNonNull(registry).byId(ByteBuffer.wrap(bytes).getInt(1));
    return new Document(
        known.meaning().apply(AvroValues.read(known.schema(), bytes, FRAME_BYTES)),
        known.meaning());
  }

  /** With or without Connect's wrapper. */
  Document json(byte[] bytes) {
    for (Prefix prefix : prefixes) {
      int length = prefix.bytes().limit();
      if (bytes.length > length
          && bytes[bytes.length - 1] == '}'
          && ByteBuffer.wrap(bytes, 0, length).equals(prefix.bytes())) {
        try {
          return new Document(
              prefix.schema().apply(JsonValues.read(bytes, length, bytes.length - 1)),
              prefix.schema());
        } catch (Undecodable moreThanAPayload) {
          break;
        }
      }
    }
    Object whole = JsonValues.read(bytes, 0, bytes.length);
    if (!(whole instanceof Map<?, ?> wrapper)
        || !wrapper.containsKey("payload")
        || !wrapper.containsKey("schema")) {
      return new Document(whole, null);
    }
    if (wrapper.get("schema") == null) {
      return new Document(wrapper.get("payload"), null);
    }
    Meaning schema = ConnectSchemas.of(wrapper.get("schema"));
    remember(bytes, schema);
    return new Document(schema.apply(wrapper.get("payload")), schema);
  }

  private void remember(byte[] bytes, Meaning schema) {
    int start = JsonValues.endOfFirst(bytes, "schema");
    int end = start + PAYLOAD.length;
    if (start > 0
        && end < bytes.length
        && Arrays.equals(bytes, start, end, PAYLOAD, 0, PAYLOAD.length)) {
      prefixes.addFirst(new Prefix(ByteBuffer.wrap(Arrays.copyOf(bytes, end)), schema));
      if (prefixes.size() > MOST_PREFIXES) {
        prefixes.removeLast();
      }
    }
  }
}
