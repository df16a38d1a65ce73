package io.urutau.engine.transform;

import io.urutau.engine.transform.LosslessConversions.ValueConversion;
import io.urutau.plan.ReaderLimits;
import io.urutau.plan.ReaderLimits.TableFeature;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Stores a time of day or a UUID as text, for the engines that cannot read those types. That holds
 * at any depth of a list, a map or a struct.
 */
final class TextForms {
  private static final Map<Kind, TableFeature> FEATURES =
      Map.of(Kind.TIME, TableFeature.TIME_TYPE, Kind.UUID, TableFeature.UUID_TYPE);
  private static final ColumnType TEXT = ColumnType.of(Kind.STRING);
  private static final byte[] MIDNIGHT = "00:00:00.000000".getBytes(StandardCharsets.US_ASCII);
  private static final long MICROS_PER_SECOND = 1_000_000;

  private TextForms() {}

  /**
   * Returns the source's type with text in each place where the readers need it.
   *
   * @param existing the column's type in the target, or null for a new column. Where that has the
   *     source's own type, it stays
   * @param keepsText whether text in {@code existing} stays too, although the readers do not need
   *     it
   */
  static ColumnType readable(
      ColumnType type, ReaderLimits readers, @Nullable ColumnType existing, boolean keepsText) {
    ColumnType old = existing != null && existing.kind() == type.kind() ? existing : null;
    if (type.kind() == Kind.STRUCT) {
      return ColumnType.structOf(
          type.fields().stream()
              .map(
                  field ->
                      new Column(
                          field.id(),
                          field.name(),
                          readable(field.type(), readers, fieldType(old, field.name()), keepsText)))
              .toList());
    }
    if (type.element() != null) {
      ColumnType element =
          readable(type.element(), readers, old == null ? null : old.element(), keepsText);
      return type.kind() == Kind.LIST ? ColumnType.listOf(element) : ColumnType.mapOf(element);
    }
    TableFeature feature = FEATURES.get(type.kind());
    if (feature == null || old != null) {
      return type;
    }
    return !readers.allows(feature) || (keepsText && TEXT.equals(existing)) ? TEXT : type;
  }

  /** Whether the second type is the first, apart from text in place of some times and UUIDs. */
  static boolean isFormOf(ColumnType from, ColumnType to) {
    return readable(from, ReaderLimits.NONE, to, true).equals(to);
  }

  /** Returns the conversion for two types that pass {@link #isFormOf}. One thread may use it. */
  static ValueConversion conversion(ColumnType from, ColumnType to) {
    if (from.kind() == Kind.TIME && to.kind() == Kind.STRING) {
      return timeToText();
    }
    if (from.equals(to) || !from.nests()) {
      return LosslessConversions.widening(from, to).orElseThrow();
    }
    // The parts of a list repeat with each element, and those of a map with each key and value.
    ValueConversion[] parts =
        new ValueConversion[from.kind() == Kind.STRUCT ? from.fields().size() : 2];
    Arrays.setAll(parts, part -> conversion(from.partAt(part), to.partAt(part)));
    RowBuilder converted = new RowBuilder();
    return (row, field, out) -> {
      Row nested = row.nestedAt(field);
      converted.begin(nested.fields());
      for (int part = 0; part < nested.fields(); part++) {
        if (!nested.isNull(part)) {
          parts[part % parts.length].apply(nested, part, converted);
        }
      }
      out.setNested(field, converted.takeRow());
      return true;
    };
  }

  /** The text always has the form {@code HH:MM:SS.ffffff}, so that it sorts as the times do. */
  private static ValueConversion timeToText() {
    byte[] text = MIDNIGHT.clone();
    return (row, field, out) -> {
      long seconds = row.longAt(field) / MICROS_PER_SECOND;
      writeDigits(text, 0, 2, seconds / 3600);
      writeDigits(text, 3, 5, seconds / 60 % 60);
      writeDigits(text, 6, 8, seconds % 60);
      writeDigits(text, 9, text.length, row.longAt(field) % MICROS_PER_SECOND);
      out.setBytes(field, text);
      return true;
    };
  }

  private static void writeDigits(byte[] text, int start, int end, long number) {
    long rest = number;
    for (int at = end - 1; at >= start; at--) {
      text[at] = (byte) ('0' + rest % 10);
      rest /= 10;
    }
  }

  private static @Nullable ColumnType fieldType(@Nullable ColumnType struct, String name) {
    return struct == null
        ? null
        : struct.fields().stream()
            .filter(field -> field.name().equals(name))
            .map(Column::type)
            .findFirst()
            .orElse(null);
  }
}
