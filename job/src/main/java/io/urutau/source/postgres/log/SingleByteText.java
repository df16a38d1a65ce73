package io.urutau.source.postgres.log;

import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.Session;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;

/**
 * Converts the log to UTF-8 from a single-byte encoding that leaves some bytes undefined, as
 * WIN1252 does 0x81. The server stores such a byte, but cannot convert it, and would end the stream
 * whichever column has it. Here it becomes a byte that is not UTF-8, and spoils only its own value.
 */
final class SingleByteText {
  private static final String UNDEFINED = "ff";

  private static final String APPLIES =
      """
      SELECT pg_encoding_max_length(pg_char_to_encoding(current_setting('server_encoding'))) = 1
        AND EXISTS (
          SELECT FROM pg_language WHERE lanname = 'plpgsql' AND has_language_privilege(oid, 'USAGE'))
      """;

  /** The server's own conversion of each byte beyond ASCII, so that the log agrees with a copy. */
  private static final String LIST_CHARACTERS =
      """
      DO $$
      DECLARE list text;
      BEGIN
        FOR code IN 128..255 LOOP
          BEGIN
            list := concat_ws(',', list, encode(convert_to(chr(code), 'UTF8'), 'hex'));
          EXCEPTION WHEN untranslatable_character THEN
            list := concat_ws(',', list, '%s');
          END;
        END LOOP;
        PERFORM set_config('urutau.characters', list, false);
      END $$
      """
          .formatted(UNDEFINED);

  /** The UTF-8 of each byte beyond ASCII, by its lower seven bits. */
  private final byte[][] characters;

  private SingleByteText(String[] characters) {
    this.characters =
        Arrays.stream(characters).map(HexFormat.of()::parseHex).toArray(byte[][]::new);
  }

  /** Empty unless the database has such an encoding. Not for SQL_ASCII, which defines none. */
  static Optional<SingleByteText> of(Session session) {
    if (!session.test(APPLIES)) {
      return Optional.empty();
    }
    session.execute(LIST_CHARACTERS);
    String[] characters = session.text("SHOW urutau.characters").split(",", -1);
    return Arrays.asList(characters).contains(UNDEFINED)
        ? Optional.of(new SingleByteText(characters))
        : Optional.empty();
  }

  /** A pgoutput message with its names and values in UTF-8. */
  ByteBuffer convert(ByteBuffer message) {
    byte type = message.get(message.position());
    if ("RIUD".indexOf(type) < 0) {
      return message;
    }
    try {
      ByteBuffer converted = ByteBuffer.allocate(mostBytes(message));
      copy(message, converted, 1 + Integer.BYTES);
      if (type == 'R') {
        convertRelation(message, converted);
      }
      while (type != 'R' && message.hasRemaining()) {
        convertRow(message, converted);
      }
      // Those who read a message take the end of its array for its end.
      return converted.hasRemaining()
          ? ByteBuffer.wrap(Arrays.copyOf(converted.array(), converted.position()))
          : converted.flip();
    } catch (BufferUnderflowException e) {
      throw PostgresCodes.MALFORMED.error("a message that ends too soon").because(e);
    }
  }

  /** Counts the bytes of oids and lengths as characters too. */
  private int mostBytes(ByteBuffer message) {
    long bytes = 0;
    for (int at = message.position(); at < message.limit(); at++) {
      byte next = message.get(at);
      bytes += next >= 0 ? 1 : characters[next & Byte.MAX_VALUE].length;
    }
    return Math.toIntExact(bytes);
  }

  private void convertRelation(ByteBuffer from, ByteBuffer to) {
    convertName(from, to);
    convertName(from, to);
    for (int left = copyHeader(from, to); left > 0; left--) {
      to.put(from.get());
      convertName(from, to);
      copy(from, to, 2 * Integer.BYTES);
    }
  }

  private void convertRow(ByteBuffer from, ByteBuffer to) {
    for (int left = copyHeader(from, to); left > 0; left--) {
      byte form = from.get();
      to.put(form);
      if (form == 't') {
        int start = to.putInt(0).position();
        for (int length = from.getInt(); length > 0; length--) {
          convertByte(from.get(), to);
        }
        to.putInt(start - Integer.BYTES, to.position() - start);
      }
    }
  }

  private void convertName(ByteBuffer from, ByteBuffer to) {
    byte next;
    do {
      next = from.get();
      convertByte(next, to);
    } while (next != 0);
  }

  private void convertByte(byte character, ByteBuffer to) {
    if (character >= 0) {
      to.put(character);
    } else {
      to.put(characters[character & Byte.MAX_VALUE]);
    }
  }

  /** A list of columns begins with one letter and their number, which this gives. */
  private static int copyHeader(ByteBuffer from, ByteBuffer to) {
    to.put(from.get());
    short columns = from.getShort();
    to.putShort(columns);
    return columns;
  }

  private static void copy(ByteBuffer from, ByteBuffer to, int bytes) {
    for (int i = 0; i < bytes; i++) {
      to.put(from.get());
    }
  }
}
