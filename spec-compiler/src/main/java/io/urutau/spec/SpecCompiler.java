package io.urutau.spec;

import io.urutau.config.SpecException;
import io.urutau.config.SpecReadContext;
import io.urutau.config.SpecSection;
import io.urutau.config.YamlNode;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.SourcePlan;
import io.urutau.source.SourceSpec;
import io.urutau.spec.yaml.YamlReader;
import io.urutau.spec.yaml.YamlSyntaxException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * Compiles pipeline.yaml into a {@link PipelinePlan}. It reads no other file, and opens no
 * connection.
 */
public final class SpecCompiler {
  private static final int MAX_BYTES = 4 << 20;

  private final ConnectorSpecs connectors;
  private final Map<String, String> environment;

  /**
   * The {@code environment} supplies the values of {@code ${VAR}} and of the {@code URUTAU_*}
   * variables.
   */
  public SpecCompiler(ConnectorSpecs connectors, Map<String, String> environment) {
    this.connectors = connectors;
    this.environment = Map.copyOf(environment);
  }

  /**
   * Compiles a file. Its relative paths start at the file's folder.
   *
   * @throws SpecException with every problem
   */
  public PipelinePlan compile(Path file) {
    return compile(text(file), file.toAbsolutePath().resolveSibling(""));
  }

  /**
   * Reads a spec's file as text.
   *
   * @throws SpecException if the file cannot be read, or is too large
   */
  public static String text(Path file) {
    StringWriter text = new StringWriter();
    try (InputStream input = Files.newInputStream(file)) {
      byte[] bytes = input.readNBytes(MAX_BYTES + 1);
      checkSize(bytes.length);
      new UnicodeReader(new ByteArrayInputStream(bytes)).transferTo(text);
    } catch (NoSuchFileException missing) {
      throw new SpecException(file + ": no such file");
    } catch (AccessDeniedException denied) {
      throw new SpecException(file + ": no permission to read it");
    } catch (CharacterCodingException notText) {
      throw new SpecException(file + ": not valid UTF-8; save it in that encoding");
    } catch (IOException error) {
      throw new SpecException(file + ": cannot be read: " + error.getMessage());
    }
    return text.toString();
  }

  /**
   * Compiles a spec whose relative paths start at {@code baseFolder}.
   *
   * @throws SpecException with every problem
   */
  public PipelinePlan compile(String yaml, Path baseFolder) {
    SpecReadContext context =
        new SpecReadContext(
            new PipelineSchema(connectors).root(), baseFolder.toAbsolutePath(), environment);
    Optional<PipelinePlan> plan =
        context
            .read(parse(yaml))
            .flatMap(
                spec -> {
                  ChosenConnectors chosen = ChosenConnectors.of(connectors, spec);
                  return plan(spec, chosen, RouteCompiler.compile(spec, chosen));
                });
    refuseProblems(context);
    return plan.orElseThrow();
  }

  /**
   * Checks a spec that will run elsewhere, so that its variables are unknown. It applies every rule
   * that does not depend on a variable's value.
   *
   * @throws SpecException with every problem
   */
  public static DeploymentNeeds checkForDeployment(YamlNode document, ConnectorSpecs connectors) {
    SpecReadContext context =
        new SpecReadContext(new PipelineSchema(connectors).root(), Path.of("/"), null);
    SpecSection spec =
        context.read(document).orElseThrow(() -> new SpecException(context.problems()));
    ChosenConnectors chosen = ChosenConnectors.of(connectors, spec);
    RouteCompiler.CompiledTables tables = RouteCompiler.compile(spec, chosen);
    plan(spec, chosen, tables);
    refuseProblems(context);
    DeploymentNeedsCompiler.checkSections(spec);
    refuseProblems(context);
    DeploymentNeeds needs = DeploymentNeedsCompiler.compile(spec, chosen, tables);
    refuseProblems(context);
    return needs;
  }

  private static void refuseProblems(SpecReadContext context) {
    if (!context.problems().isEmpty()) {
      throw new SpecException(context.problems());
    }
  }

  // Every part is checked even after a problem. The plan is valid only if none was reported.
  private static Optional<PipelinePlan> plan(
      SpecSection spec, ChosenConnectors chosen, RouteCompiler.CompiledTables tables) {
    String name = spec.value(PipelineKeys.PIPELINE).orElse("");
    String originalName = PipelineKeys.originalName(spec).orElse("");
    Optional<SourcePlan> source =
        spec.value(PipelineKeys.SOURCE)
            .flatMap(
                section ->
                    SourceCompiler.compile(
                        chosen,
                        section,
                        new SourceSpec.SourceContext(originalName, tables.readsLog())));
    Optional<SinkPlan> sink =
        spec.value(PipelineKeys.SINK)
            .flatMap(section -> SinkCompiler.compile(chosen, section, tables.targetNamespaces()));
    if (source.isEmpty() || sink.isEmpty()) {
      return Optional.empty();
    }
    return spec.value(PipelineKeys.COMMIT_INTERVAL)
        .map(
            interval ->
                new PipelinePlan(
                    name,
                    originalName,
                    source.get(),
                    sink.get(),
                    tables.routes(),
                    interval,
                    tables.wildcards(),
                    spec.valueOrDefault(PipelineKeys.ON_TABLE_ERROR)));
  }

  /** Parses a spec's YAML, and checks nothing else. */
  public static YamlNode parse(String yaml) {
    checkSize(yaml.getBytes(StandardCharsets.UTF_8).length);
    try {
      YamlNode document = YamlReader.read(yaml);
      if (document instanceof YamlNode.Empty) {
        throw new SpecException("the file is empty; it needs pipeline, source, sink and tables");
      }
      return document;
    } catch (YamlSyntaxException error) {
      throw new SpecException(error.reason() + " (line " + error.line() + ")");
    }
  }

  private static void checkSize(int bytes) {
    if (bytes > MAX_BYTES) {
      throw new SpecException("the file is over 4 MiB, the most that a spec may have");
    }
  }
}
