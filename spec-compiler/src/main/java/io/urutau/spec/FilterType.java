package io.urutau.spec;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.plan.Filter;
import io.urutau.plan.Filter.Operator;
import io.urutau.spec.model.Deferred;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.ListType;
import io.urutau.spec.model.Place;
import io.urutau.spec.model.Scalars;
import io.urutau.spec.model.Schemas;
import io.urutau.spec.model.Section;
import io.urutau.spec.model.Shape;
import io.urutau.spec.model.ValueType;
import io.urutau.spec.yaml.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The value of {@code filter}. Its size is bounded, since aliases can multiply a small text. */
final class FilterType implements ValueType<Filter> {
  static final String DEFINITION = "filter";

  private static final int MAX_DEPTH = 16;
  private static final int MAX_PARTS = 1_000;
  private static final int MAX_VALUES = 10_000;

  private static final Deferred PART = new Deferred(Schemas.reference(DEFINITION));
  private static final Deferred PARTS =
      new Deferred(Schemas.type("array").put("minItems", 1).set("items", PART.schema()));
  private static final Deferred VALUES = new Deferred(new ListType<>(Scalars.TEXT).schema());

  private static final Key<String> COLUMN =
      Key.of("col", TableNames.COLUMN, "the column to test").required();
  private static final Key<Operator> OPERATOR =
      Key.of("op", Scalars.choice(List.of(Operator.values())), "the test").required();
  private static final Key<Deferred.Value> VALUE =
      Key.of("value", VALUES, "what the column is compared with; a list for in and not_in");

  private static final Key<Deferred.Value> ALL = Key.of("all", PARTS, "filters that must all hold");
  private static final Key<Deferred.Value> ANY =
      Key.of("any", PARTS, "filters of which one must hold");
  private static final Key<Deferred.Value> NOT = Key.of("not", PART, "a filter that must be false");
  private static final Key<Section> WHERE =
      Key.of("where", Shape.of(COLUMN, OPERATOR, VALUE), "a condition on one column");
  static final Shape SHAPE = Shape.of(WHERE, ALL, ANY, NOT);

  static ObjectNode definition() {
    return SHAPE.schema().put("minProperties", 1).put("maxProperties", 1);
  }

  @Override
  public String description() {
    return SHAPE.description();
  }

  @Override
  public ObjectNode schema() {
    return PART.schema();
  }

  @Override
  public Optional<Filter> read(Node node, Place place) {
    return new Walk(place).filter(new Deferred.Value(node, place), 1);
  }

  /** The reading of one whole filter. */
  private static final class Walk {
    private final Place root;
    private int partsSeen;
    private int valuesSeen;

    Walk(Place root) {
      this.root = root;
    }

    Optional<Filter> filter(Deferred.Value given, int depth) {
      partsSeen++;
      if (depth > MAX_DEPTH) {
        return root.refuse("is nested more than " + MAX_DEPTH + " levels deep; flatten it");
      }
      if (partsSeen > MAX_PARTS) {
        return root.refuse("has more than " + MAX_PARTS + " parts; use in for many values");
      }
      return given.as(SHAPE).flatMap(level -> branch(level, given.place(), depth));
    }

    private Optional<Filter> branch(Section level, Place place, int depth) {
      if (SHAPE.keys().stream().filter(level::has).count() != 1) {
        return place.refuse("needs exactly one of where, all, any and not");
      }
      if (level.has(WHERE)) {
        return level.value(WHERE).flatMap(this::condition);
      }
      if (level.has(NOT)) {
        return level.value(NOT).flatMap(part -> filter(part, depth + 1)).map(Filter.Not::new);
      }
      return level.has(ALL)
          ? level.value(ALL).flatMap(list -> parts(list, depth)).map(Filter.All::new)
          : level.value(ANY).flatMap(list -> parts(list, depth)).map(Filter.Any::new);
    }

    private Optional<List<Filter>> parts(Deferred.Value list, int depth) {
      if (!(list.node() instanceof Node.Sequence sequence) || sequence.items().isEmpty()) {
        return list.place().refuse("must be a list of one or more filters");
      }
      List<Filter> parts = new ArrayList<>();
      for (Deferred.Value part : list.as(new ListType<>(PART)).orElseThrow()) {
        filter(part, depth + 1).ifPresent(parts::add);
        if (partsSeen > MAX_PARTS) {
          break;
        }
      }
      return Optional.of(List.copyOf(parts));
    }

    private Optional<Filter> condition(Section where) {
      return where
          .value(OPERATOR)
          .flatMap(
              operator ->
                  values(where, operator)
                      .flatMap(
                          values ->
                              where
                                  .value(COLUMN)
                                  .map(column -> new Filter.Where(column, operator, values))));
    }

    private Optional<List<String>> values(Section where, Operator operator) {
      String when = "when op is " + operator.name().toLowerCase(Locale.ROOT);
      Optional<Deferred.Value> given = where.value(VALUE);
      if (operator == Operator.IS_NULL || operator == Operator.IS_NOT_NULL) {
        if (given.filter(value -> !(value.node() instanceof Node.Empty)).isPresent()) {
          where.refuseIdle(VALUE, when);
        }
        return Optional.of(List.of());
      }
      if (given.isEmpty()) {
        return where.at(VALUE).refuse("required " + when);
      }
      Deferred.Value value = given.get();
      boolean several = operator == Operator.IN || operator == Operator.NOT_IN;
      if (!(value.node() instanceof Node.Sequence sequence)) {
        return several && value.node() instanceof Node.Scalar
            ? value.as(new ListType<>(Scalars.TEXT))
            : literal(value).map(List::of);
      }
      if (!several) {
        return value.place().refuse("must be one value " + when + "; in and not_in take a list");
      }
      if (sequence.items().isEmpty()) {
        return value.place().refuse("needs at least one value");
      }
      valuesSeen += sequence.items().size();
      if (valuesSeen > MAX_VALUES) {
        return root.refuse("lists more than " + MAX_VALUES + " values");
      }
      return value
          .as(new ListType<>(VALUES))
          .map(items -> items.stream().flatMap(item -> literal(item).stream()).toList());
    }

    private static Optional<String> literal(Deferred.Value value) {
      return value.node() instanceof Node.Empty
          ? value
              .place()
              .refuse(
                  "no comparison with null is true; use op is_null or is_not_null, or put text in quotes")
          : value.as(Scalars.TEXT);
    }
  }
}
