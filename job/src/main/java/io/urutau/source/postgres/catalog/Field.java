package io.urutau.source.postgres.catalog;

import io.urutau.row.ColumnType;
import io.urutau.source.postgres.value.ValueDecoder;
import org.postgresql.core.Oid;

/**
 * A column of the source, as it is stored. {@link LiveTable.Attribute} explains some parts.
 *
 * @param held how rows hold it, if it is carried
 * @param base its type without domains, if it is carried or filtered on
 * @param version empty while only the log has shown the column
 * @param text whether it is cast to text
 */
public record Field(
    int number,
    String name,
    long type,
    int modifier,
    ColumnType held,
    long base,
    char delimiter,
    String collation,
    boolean deterministic,
    String version,
    long formula,
    boolean carried,
    boolean text) {

  ValueDecoder decoder() {
    return text && base == Oid.BOOL
        ? ValueDecoder.ofBooleanAsText()
        : new ValueDecoder(held, delimiter);
  }

  public boolean hasType(long other, int otherModifier) {
    return type == other && modifier == otherModifier;
  }

  Sighting sighting() {
    return new Sighting(number, name, type, modifier);
  }
}
