package io.urutau.source.postgres.log;

import static io.urutau.source.postgres.session.Names.literal;
import static io.urutau.source.postgres.session.Names.quote;

import io.urutau.source.postgres.catalog.Definition;
import io.urutau.source.postgres.catalog.Field;
import io.urutau.source.postgres.catalog.LiveTable;
import io.urutau.source.postgres.catalog.LiveTable.Attribute;
import io.urutau.source.postgres.catalog.Obstacle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Works out the generated columns that the log leaves out. Their expressions are immutable, so the
 * server gives the same values again from the same inputs.
 */
final class Formulas {
  /** The expression and its inputs by their present names, which is how the server prints it. */
  private static final String EXPRESSION =
      """
      SELECT pg_get_expr(adbin, adrelid), ARRAY(
        SELECT attname::text FROM pg_attribute
        WHERE attrelid = adrelid AND attnum = ANY (?::int4[]) ORDER BY attnum)
      FROM pg_attrdef WHERE oid = ?::int8::oid
      """;

  /** The query is the text before and after its rows of inputs. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared, and the array never changes.
  private record Formula(int field, int[] inputs, String head, String tail) {}

  private final Lookout lookout;
  private final List<Formula> formulas = new ArrayList<>();

  /** For those of the wanted fields that the layout lacks. */
  Formulas(
      Lookout lookout,
      Definition definition,
      List<Field> wanted,
      int[] layout,
      @Nullable LiveTable live) {
    this.lookout = lookout;
    for (Field field : wanted) {
      int index = definition.indexOf(field.number());
      if (Arrays.stream(layout).noneMatch(logged -> logged == index)) {
        Attribute column =
            Optional.ofNullable(live)
                .flatMap(table -> table.attribute(field.number()))
                .orElseThrow(() -> gone(field));
        formulas.add(prepare(definition, field, column, Objects.requireNonNull(live)));
      }
    }
  }

  boolean isEmpty() {
    return formulas.isEmpty();
  }

  /** Sets the generated fields of these rows, with one query for each column. */
  void fill(List<Tuple> rows) {
    for (Formula formula : formulas) {
      List<Tuple> asked = new ArrayList<>();
      StringJoiner values = new StringJoiner(", ", formula.head(), formula.tail());
      for (Tuple row : rows) {
        if (row.lacksAny(formula.inputs())) {
          row.setMissing(formula.field(), Arrays.stream(formula.inputs()).allMatch(row::isMissing));
        } else {
          StringJoiner inputs =
              new StringJoiner(", ", "(", ")").add(Integer.toString(asked.size()));
          Arrays.stream(formula.inputs()).forEach(input -> inputs.add(literal(row.text(input))));
          values.add(inputs.toString());
          asked.add(row);
        }
      }
      if (!asked.isEmpty()) {
        Iterator<Tuple> next = asked.iterator();
        lookout.ask(values.toString(), answer -> next.next().set(formula.field(), answer.get(0)));
      }
    }
  }

  private Formula prepare(Definition definition, Field field, Attribute column, LiveTable live) {
    int[] numbers = column.inputs().stream().mapToInt(Integer::intValue).toArray();
    int[] inputs = Arrays.stream(numbers).map(definition::indexOf).toArray();
    List<Map.Entry<String, String[]>> found =
        lookout
            .session()
            .query(
                EXPRESSION,
                row -> Map.entry(row.getString(1), (String[]) row.getArray(2).getArray()),
                numbers,
                column.formula());
    if (found.isEmpty()
        || Arrays.stream(inputs).anyMatch(input -> input < 0)
        || !field.hasType(column.type(), column.modifier())) {
      throw gone(field);
    }
    StringJoiner typed = new StringJoiner(", ");
    for (int i = 0; i < numbers.length; i++) {
      typed.add(
          live.attribute(numbers[i]).orElseThrow().typed("given.column" + (i + 2))
              + " AS "
              + quote(found.get(0).getValue()[i]));
    }
    return new Formula(
        definition.indexOf(field.number()),
        inputs,
        "SELECT (SELECT (%s)::%s FROM (SELECT %s) AS inputs) FROM (VALUES "
            .formatted(found.get(0).getKey(), column.typeName(), typed),
        ") AS given ORDER BY given.column1");
  }

  private static Obstacle gone(Field field) {
    return new Obstacle(
        "the log lacks the generated column " + field.name() + ", whose expression has changed");
  }
}
