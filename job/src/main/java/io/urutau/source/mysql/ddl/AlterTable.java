package io.urutau.source.mysql.ddl;

import io.debezium.antlr.CaseChangingCharStream;
import io.debezium.connector.mysql.antlr.MySqlAntlrDdlParser;
import io.debezium.ddl.parser.mysql.generated.MySqlLexer;
import io.debezium.ddl.parser.mysql.generated.MySqlParser;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddCheckTableConstraintContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddColumnContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddForeignKeyContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddIndexContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddPartitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddSpecialIndexContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddUniqueKeyContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAlterIndexVisibilityContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAnalyzePartitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByChangeColumnContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByChangeDefaultContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByCheckPartitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByCoalescePartitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByDefaultCharsetContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByDisableKeysContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByDropColumnContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByDropConstraintCheckContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByDropForeignKeyContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByDropIndexContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByDropPrimaryKeyContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByEnableKeysContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByForceContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByLockContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByModifyColumnContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByOptimizePartitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByOrderContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByRebuildPartitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByRemovePartitioningContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByRenameIndexContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByReorganizePartitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterBySetAlgorithmContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByTableOptionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByValidateContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterSpecificationContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.ColumnDefinitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.TableOptionEngineContext;
import io.debezium.relational.Column;
import io.debezium.relational.Tables;
import io.urutau.source.mysql.table.ColumnDefinition;
import io.urutau.source.mysql.table.Family;
import io.urutau.source.mysql.table.TableDefinition;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.antlr.v4.runtime.BailErrorStrategy;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.misc.Interval;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Judges an ALTER TABLE of a followed table. A clause is harmful unless it is known not to be. */
final class AlterTable {
  private static final Logger LOG = LoggerFactory.getLogger(AlterTable.class);
  private static final int QUOTED_CHARACTERS = 80;

  private static final Set<Class<?>> HARMLESS =
      Set.of(
          AlterByAddIndexContext.class,
          AlterByAddUniqueKeyContext.class,
          AlterByAddSpecialIndexContext.class,
          AlterByAlterIndexVisibilityContext.class,
          AlterByDisableKeysContext.class,
          AlterByEnableKeysContext.class,
          AlterByAddForeignKeyContext.class,
          AlterByDropForeignKeyContext.class,
          AlterByAddCheckTableConstraintContext.class,
          AlterByChangeDefaultContext.class,
          AlterByDefaultCharsetContext.class,
          AlterBySetAlgorithmContext.class,
          AlterByLockContext.class,
          AlterByForceContext.class,
          AlterByOrderContext.class,
          AlterByValidateContext.class,
          AlterByAddPartitionContext.class,
          AlterByCoalescePartitionContext.class,
          AlterByAnalyzePartitionContext.class,
          AlterByCheckPartitionContext.class,
          AlterByOptimizePartitionContext.class,
          AlterByRebuildPartitionContext.class,
          AlterByRemovePartitioningContext.class);

  private final TableDefinition table;
  private final MySqlAntlrDdlParser model = new MySqlAntlrDdlParser();

  AlterTable(TableDefinition table) {
    this.table = table;
  }

  /** What it means that an index is dropped or renamed. */
  static Optional<String> ofIndex(String index, TableDefinition table) {
    return index.equalsIgnoreCase(table.keyIndex())
        ? Optional.of("the index " + index + ", which kept its key unique, was dropped or renamed")
        : Optional.empty();
  }

  Optional<String> alteration(String sql) {
    try {
      MySqlLexer lexer =
          new MySqlLexer(new CaseChangingCharStream(CharStreams.fromString(sql), true));
      lexer.removeErrorListeners();
      MySqlParser parser = new MySqlParser(new CommonTokenStream(lexer));
      parser.removeErrorListeners();
      parser.setErrorHandler(new BailErrorStrategy());
      List<AlterSpecificationContext> clauses = parser.alterTable().alterSpecification();
      int next = parser.getCurrentToken().getType();
      if (next == Token.EOF || next == MySqlLexer.SEMI) {
        return clauses.stream().map(this::alteration).flatMap(Optional::stream).findFirst();
      }
    } catch (RuntimeException e) {
      LOG.debug("Could not parse an ALTER TABLE", e);
    }
    return Optional.of("it was altered by a statement that could not be parsed");
  }

  private Optional<String> alteration(AlterSpecificationContext clause) {
    if (HARMLESS.contains(clause.getClass())) {
      return Optional.empty();
    } else if (clause instanceof AlterByReorganizePartitionContext
        && new Sql(textOf(clause), "", false, true).has("LESS", "THAN")) {
      // New ranges must cover the old ones, whereas new lists drop the rows that they leave out.
      return Optional.empty();
    } else if (clause instanceof AlterByTableOptionContext options) {
      return options.tableOption().stream()
          .filter(
              option ->
                  option instanceof TableOptionEngineContext engine
                      && !engine.engineName().getText().matches("(?i)\\W?InnoDB\\W?"))
          .findAny()
          .map(unused -> "its engine was changed");
    } else if (clause instanceof AlterByDropIndexContext drop) {
      return ofIndex(model.parseName(drop.uid()), table);
    } else if (clause instanceof AlterByDropConstraintCheckContext drop) {
      return ofIndex(model.parseName(drop.uid()), table);
    } else if (clause instanceof AlterByRenameIndexContext rename) {
      return ofIndex(model.parseName(rename.uid(0)), table);
    } else if (clause instanceof AlterByDropPrimaryKeyContext) {
      return ofIndex("PRIMARY", table);
    } else if (clause instanceof AlterByAddColumnContext add) {
      return Optional.of("column " + model.parseName(add.uid(0)) + " was added");
    } else if (clause instanceof AlterByDropColumnContext drop) {
      return Optional.of("column " + model.parseName(drop.uid()) + " was dropped");
    } else if (clause instanceof AlterByModifyColumnContext modify) {
      boolean moved = modify.FIRST() != null || modify.AFTER() != null;
      return redefinition(model.parseName(modify.uid(0)), modify.columnDefinition(), moved);
    } else if (clause instanceof AlterByChangeColumnContext change) {
      String name = model.parseName(change.oldColumn);
      boolean moved = change.FIRST() != null || change.AFTER() != null;
      return name.equals(model.parseName(change.newColumn))
          ? redefinition(name, change.columnDefinition(), moved)
          : Optional.of("column " + name + " was renamed");
    }
    String text = textOf(clause);
    return Optional.of(
        "it was altered with " + text.substring(0, Math.min(text.length(), QUOTED_CHARACTERS)));
  }

  /** A column is written out in full even to change only its comment or its default. */
  private Optional<String> redefinition(
      String name, ColumnDefinitionContext declared, boolean moved) {
    boolean same =
        !moved
            && table.columns().stream()
                .filter(column -> column.name().equals(name))
                .anyMatch(column -> declaresAgain(textOf(declared), column));
    return same ? Optional.empty() : Optional.of("column " + name + " was changed");
  }

  private boolean declaresAgain(String declaration, ColumnDefinition column) {
    Column now = parseColumn(declaration);
    Column before = parseColumn(column.declaredType());
    Sql words = new Sql(declaration, "", false, true);
    int collate = words.find("COLLATE");
    boolean sameCollation =
        collate >= 0
            ? words.name(collate + 1).equalsIgnoreCase(column.collation())
            : column.collation().equals(table.collation())
                && !words.has("BINARY")
                && (now.charsetName() == null
                    || now.charsetName().equalsIgnoreCase(column.charset()));
    return typeName(now).equals(typeName(before))
        && (column.family() == Family.INTEGER
            || (now.length() == before.length() && now.scale().equals(before.scale())))
        && Objects.equals(now.enumValues(), before.enumValues())
        && (column.collation().isEmpty() || sameCollation)
        && now.isOptional() == column.nullable()
        && words.has("AUTO_INCREMENT") == column.autoIncrement()
        && !column.generated()
        && !words.has("AS");
  }

  private Column parseColumn(String declaration) {
    Tables tables = new Tables();
    model.parse("CREATE TABLE t (c " + declaration + ")", tables);
    return tables.forTable(tables.tableIds().iterator().next()).columns().get(0);
  }

  private static String typeName(Column column) {
    return column.typeName().toUpperCase(Locale.ROOT).replace("INTEGER", "INT");
  }

  private static String textOf(ParserRuleContext rule) {
    return rule.start
        .getInputStream()
        .getText(Interval.of(rule.start.getStartIndex(), rule.stop.getStopIndex()));
  }
}
