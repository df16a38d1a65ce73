package io.urutau.source.mysql.log;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.source.Utf8Validator;
import io.urutau.source.mysql.ddl.UnfollowableChangeException;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.table.InformationSchemaReader;
import io.urutau.source.mysql.table.MySqlColumnDefinition;
import io.urutau.source.mysql.table.MySqlColumnType;
import io.urutau.source.mysql.table.MySqlTypeFamily;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The labels of an ENUM or a SET column, by their numbers in the binlog. In information_schema, a
 * character such as an emoji appears as a question mark. So a label with a question mark is read
 * from a row that has it, when the binlog first uses that label.
 */
final class EnumLabels {
  private static final String SAMPLE =
      "SELECT /*+ MAX_EXECUTION_TIME(8000) */ %1$s, CAST(%1$s AS UNSIGNED) FROM %2$s WHERE %1$s %3$s LIMIT 1";

  private final MySqlConnectionFactory server;
  private final TableName table;
  private final MySqlColumnDefinition column;
  private final byte[] @Nullable [] known;

  EnumLabels(MySqlConnectionFactory server, TableName table, MySqlColumnDefinition column) {
    this.server = server;
    this.table = table;
    this.column = column;
    List<String> labels = column.type().labels();
    this.known = new byte[labels.size()][];
    for (int index = 0; index < known.length; index++) {
      if (labels.get(index).indexOf(MySqlColumnType.UNKNOWN) < 0) {
        known[index] = labels.get(index).getBytes(StandardCharsets.UTF_8);
      }
    }
  }

  /**
   * Returns a label in UTF-8. The index counts from 0.
   *
   * @throws UnfollowableChangeException if the label cannot be found out
   */
  byte[] at(int index) {
    if (index >= known.length) {
      throw new UnfollowableChangeException(
          "column " + column.name() + " has a new label that the binlog does not show being added");
    }
    byte[] label = known[index];
    if (label == null) {
      label = sample(index).orElseThrow(this::unknownLabel).getBytes(StandardCharsets.UTF_8);
      known[index] = label;
    }
    return label;
  }

  private Optional<String> sample(int index) {
    String test =
        column.family() == MySqlTypeFamily.SET ? "& (1 << " + index + ")" : "= " + (index + 1);
    try (MySqlSession session = server.connect()) {
      session.execute("SET lock_wait_timeout = 1");
      return MySqlColumnDefinition.find(
              new InformationSchemaReader(session).columns(table), column.name())
          .filter(live -> live.type().readsLike(column.type()))
          .flatMap(
              live ->
                  session
                      .query(
                          SAMPLE.formatted(
                              MySqlSession.quote(column.name()), MySqlSession.quote(table), test),
                          row ->
                              member(
                                  row.getBytes(1),
                                  new BigInteger(row.getString(2)).longValue(),
                                  index))
                      .stream()
                      .flatMap(Optional::stream)
                      .findAny())
          .filter(
              label ->
                  MySqlColumnType.maskAmbiguous(label).equals(column.type().labels().get(index)));
    } catch (UrutauException e) {
      if (MySqlSession.hasErrorNumber(e, MysqlErrorNumbers.ER_QUERY_TIMEOUT)
          || MySqlSession.isMissingTable(e)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /**
   * Picks the label out of a sampled value. A SET's members are counted from the end, because no
   * comma follows an empty first member.
   */
  private Optional<String> member(byte[] text, long bits, int index) {
    if (!Utf8Validator.isValid(text, 0, text.length)) {
      return Optional.empty();
    }
    String value = new String(text, StandardCharsets.UTF_8);
    if (column.family() == MySqlTypeFamily.ENUM) {
      return Optional.of(value);
    }
    String[] members = value.split(",", -1);
    return Optional.of(members[members.length - Long.bitCount(bits >>> index)]);
  }

  private UnfollowableChangeException unknownLabel() {
    return new UnfollowableChangeException(
        "the server hides a label of column " + column.name() + ", and no row shows it");
  }
}
