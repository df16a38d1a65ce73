package io.urutau.engine.deadletter;

import io.urutau.engine.transform.BadValue;
import io.urutau.engine.transform.SourceValueText;
import io.urutau.error.CodedEvent;
import io.urutau.plan.TableRoute;
import io.urutau.row.JavaValues;
import io.urutau.row.KeyProjection;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.row.TableSchema;
import io.urutau.source.DeadLetter;
import io.urutau.source.MessageInfo;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes the rows of one table's dead letters, for its log or for one chunk of its copy. A row is
 * valid until the next call.
 *
 * <p>A letter's id is a digest of its column, its value and its place. A letter that is made again
 * has the same id, and so replaces itself. The place is the first of these that applies:
 *
 * <ol>
 *   <li>the message's partition and offset;
 *   <li>the row's key, which a copy, a repair and the log have in common;
 *   <li>all values of a polled row, since two polls of it have no position in common;
 *   <li>the transaction or the chunk, and how many letters it has had before.
 * </ol>
 */
public final class DeadLetterEncoder {
  private static final int ID_BYTES = 16;

  private final TableRoute route;
  private final String chunk;
  private final RowBuilder builder = new RowBuilder();
  private String lastPosition = "";
  private long lettersAtPosition;

  private DeadLetterEncoder(TableRoute route, String chunk) {
    this.route = route;
    this.chunk = chunk;
  }

  public static DeadLetterEncoder ofLog(TableRoute route) {
    return new DeadLetterEncoder(route, "");
  }

  public static DeadLetterEncoder ofChunk(TableRoute route, int chunk) {
    return new DeadLetterEncoder(route, Integer.toString(chunk));
  }

  /** Makes the letter of a value that the engine has replaced by null. */
  public Row encode(BadValue bad) {
    String position = bad.origin().position();
    Optional<MessageInfo> message = bad.origin().message();
    TableSchema source = bad.source();

    begin(bad.refusal().event(), position);
    if (message.isPresent()) {
      setMessage(message.get());
    } else if (source.hasKey()) {
      set(
          DeadLetterColumn.KEY,
          JavaValues.show(new KeyProjection(source).of(bad.row()), source.keyColumns()));
    }

    return finishValue(
        message.map(DeadLetterEncoder::placeOf).orElseGet(() -> placeOf(bad, position)),
        bad.column().name(),
        SourceValueText.of(source, bad.row(), bad.field()));
  }

  /** Makes the row of a letter that the source has reported. */
  public Row encode(DeadLetter letter, String position) {
    begin(letter.error(), position);
    setMessage(letter.message());
    if (letter instanceof DeadLetter.NulledValue nulled) {
      return finishValue(placeOf(letter.message()), nulled.column(), nulled.value());
    }

    ByteBuffer given = ((DeadLetter.SkippedMessage) letter).bytes();
    byte[] bytes = new byte[given == null ? 0 : given.remaining()];
    if (given != null) {
      given.duplicate().get(bytes);
      builder.setBytes(DeadLetterColumn.BYTES.field, bytes);
    }
    return finish(placeOf(letter.message()), "", bytes);
  }

  private static List<String> placeOf(MessageInfo message) {
    return List.of(Integer.toString(message.shard()), Long.toString(message.sequence()));
  }

  private List<String> placeOf(BadValue bad, String position) {
    if (bad.source().hasKey()) {
      return SourceValueText.ofKey(bad.source(), bad.row());
    }
    if (route.polled()) {
      return IntStream.range(0, bad.row().fields())
          .mapToObj(field -> SourceValueText.of(bad.source(), bad.row(), field))
          .toList();
    }

    lettersAtPosition = position.equals(lastPosition) ? lettersAtPosition + 1 : 0;
    lastPosition = position;
    return List.of(chunk, position, Long.toString(lettersAtPosition));
  }

  private void begin(CodedEvent error, String position) {
    builder.begin(DeadLetterColumn.SCHEMA.columns().size());
    builder.setTime(DeadLetterColumn.AT.field, Instant.now());
    set(DeadLetterColumn.CODE, error.code().id());
    set(DeadLetterColumn.ERROR, error.message());
    set(DeadLetterColumn.POSITION, position);
  }

  private void setMessage(MessageInfo message) {
    message.key().ifPresent(key -> set(DeadLetterColumn.KEY, key));
    message.headers().ifPresent(headers -> set(DeadLetterColumn.HEADERS, headers));
  }

  private Row finishValue(List<String> place, String column, @Nullable String value) {
    set(DeadLetterColumn.COLUMN, column);
    if (value != null) {
      set(DeadLetterColumn.VALUE, value);
    }
    return finish(place, column, utf8(Objects.requireNonNullElse(value, "")));
  }

  private Row finish(List<String> place, String column, byte[] value) {
    MessageDigest digest = newDigest();
    place.forEach(part -> addPart(digest, utf8(part)));
    addPart(digest, utf8(column));
    addPart(digest, value);
    set(DeadLetterColumn.ID, HexFormat.of().formatHex(digest.digest(), 0, ID_BYTES));
    return builder.takeRow();
  }

  private void set(DeadLetterColumn column, String text) {
    builder.setString(column.field, text);
  }

  private static void addPart(MessageDigest digest, byte[] part) {
    digest.update(ByteBuffer.allocate(Integer.BYTES).putInt(part.length).array());
    digest.update(part);
  }

  private static byte[] utf8(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  private static MessageDigest newDigest() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM has SHA-256", e);
    }
  }
}
