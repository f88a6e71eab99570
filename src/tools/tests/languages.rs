//! The same small agent in each language, and the configuration formats.

use super::*;

fn explore(path: &str, text: &str, method: &str) -> String {
    transcript(
        &toolbox(&[(path, text)]),
        &[
            (Tool::Outline, json!({"path": path})),
            (Tool::ListDefaults, json!({})),
            (
                Tool::Search,
                json!({"pattern": "approve", "ignore_case": true}),
            ),
            (
                Tool::ReadRange,
                json!({"symbol": format!("Agent.{method}")}),
            ),
            (Tool::FindReferences, json!({"symbol": method})),
        ],
    )
}

#[test]
fn python() {
    let text = r#"import os
MAX_STEPS = 20
MODE = os.getenv("AGENT_MODE") or "auto"
DEFAULTS = {
    "sandbox": False,
}

class Agent(Base):
    auto_approve: bool = Field(default=True, description="Skip the question")
    name: str = Field(..., description="Required")

    def __init__(self, timeout: int = 30, root="."):
        self.confirm = False
        self.token = os.environ["TOKEN"]

    @traced
    def run(self, command):
        """Runs a command.

        One
        two
        three, once approved.
        """
        local = 1
        return shell(command, self.config.get("shell", True))  # approve first

def main(yes: bool = typer.Option(False, "-y", "--yes")):
    parser.add_argument("--yolo", action="store_true")
    parser.add_argument("-p", "--port", default=int(os.environ.get("PORT", "80")))
    Agent().run("ls")
"#;
    insta::assert_snapshot!(explore("agent.py", text, "run"));
}

#[test]
fn javascript() {
    let text = r#"const fs = require("fs");
const MAX_STEPS = 20;
const defaults = {
  sandbox: false,
};
class Agent {
  autoApprove = true;
  constructor({ timeout = 30 } = {}) {
    this.mode = process.env.AGENT_MODE || "auto";
    this.confirm = false;
  }
  // approve first
  run(command, root = ".") {
    return <Shell on={command} strict={options.strict ?? true} />;
  }
}
program.option("-y, --yolo", "never ask", false).option("--debug");
exports.main = async () => new Agent().run("ls");
"#;
    insta::assert_snapshot!(explore("agent.jsx", text, "run"));
}

#[test]
fn typescript() {
    let text = r#"import {
  run,
} from "./other";
export const MAX_STEPS = 20 as const;
const Settings = z.object({
  sandbox: z.boolean().default(false).describe("Isolate"),
});
interface Runner {
  run(command: string): void;
}
export class Agent implements Runner {
  private autoApprove: boolean = true;
  constructor(private timeout: number = 30) {}
  /** Does not approve. */
  run(command: string) {
    if (process.env.SAFE === "1" || command === "") return;
    return shell(command, process.env["AGENT_MODE"] ?? "auto");
  }
}
yargs.option("yolo", { type: "boolean", default: false });
server.tool("execute", Settings, async ({ command }) => {
  return new Agent().run(command);
});
"#;
    let (plain, tsx) = (
        explore("agent.ts", text, "run"),
        explore("agent.tsx", text, "run"),
    );
    assert_eq!(plain, tsx.replace("agent.tsx", "agent.ts"));
    insta::assert_snapshot!(plain);
}

#[test]
fn go() {
    let text = r#"package main

const MaxSteps = 20

var banned = []string{
	// network
	"curl",
}

type Agent struct {
	AutoApprove bool `env:"AUTO" envDefault:"true"`
	Timeout     time.Duration
}

func NewAgent() *Agent {
	return &Agent{Timeout: 30 * time.Second}
}

// Run does not approve.
func (a *Agent) Run(command string) error {
	return shell(command, getEnv("AGENT_MODE", "auto"), os.Getenv("TOKEN"))
}

func main() {
	flag.BoolVar(&yolo, "yolo", false, "never ask")
	cmd.Flags().StringP("host", "H", "0.0.0.0", "address")
	cmd.Flags().Set("host", "x")
	viper.SetDefault("sandbox", false)
	NewAgent().Run("ls")
}
"#;
    insta::assert_snapshot!(explore("agent.go", text, "Run"));
}

#[test]
fn rust() {
    let text = r#"const MAX_STEPS: u32 = 20;

#[derive(Parser)]
pub struct Agent {
    #[arg(long, default_value_t = true)]
    auto_approve: bool,
    timeout: u64,
}

enum Sandbox {
    #[default]
    Off,
    On,
}

fn default_host() -> String {
    "0.0.0.0".into()
}

impl Default for Agent {
    fn default() -> Self {
        Self { auto_approve: true, timeout: 30 }
    }
}

impl Agent {
    /// Does not approve.
    #[must_use]
    pub fn run(&self) -> String {
        std::env::var("AGENT_MODE").ok().unwrap_or_else(|| "auto".into())
    }
}

#[cfg(test)]
mod tests {
    const ONLY_HERE: u8 = 1;
    fn approves() {
        Agent::default().run();
    }
}
"#;
    insta::assert_snapshot!(explore("src/agent.rs", text, "run"));
}

#[test]
fn java() {
    let text = r#"package com.example;

public class Agent {
    static final int MAX_STEPS = 20;
    private boolean autoApprove = true;
    @Value("${agent.sandbox:false}")
    private boolean sandbox;
    @Option(names = "--timeout", defaultValue = "30")
    int timeout;

    Agent() {
        this.confirm = false;
    }

    /** Does not approve. */
    @Tool
    String run(String command) {
        int local = 1;
        return shell(command, System.getenv().getOrDefault("AGENT_MODE", "auto"));
    }

    public static void main(String[] args) {
        new Agent().run(System.getProperty("command", "ls"));
    }
}
"#;
    insta::assert_snapshot!(explore("src/main/java/com/example/Agent.java", text, "run"));
}

#[test]
fn csharp() {
    let text = r#"using System;
namespace Bot;

public class Agent
{
    const int MaxSteps = 20;
    public bool AutoApprove { get; set; } = true;
    public string Name => "bot";

    /// <summary>Does not approve.</summary>
    [KernelFunction]
    public string Run(string command, int timeout = 30)
    {
        var mode = Environment.GetEnvironmentVariable("AGENT_MODE") ?? "auto";
        return Shell(command, config.GetValue<bool>("Sandbox", false));
    }

    static void Main()
    {
        var yolo = new Option<bool>("--yolo", () => false, "never ask");
        new Agent().Run("ls");
    }
}
"#;
    insta::assert_snapshot!(explore("Agent.cs", text, "Run"));
}

#[test]
fn configuration() {
    let toolbox = toolbox(&[
        (
            ".env.example",
            "\u{feff}# SAFE=1\r\nexport AUTO_APPROVE=true # careful\r\n",
        ),
        (
            "Dockerfile",
            "FROM python:3\nENV A=1 \\\n  SANDBOX=\"not set\"\nENV MODE auto\nRUN a \\\n  USER b\nUSER root\n",
        ),
        (
            "compose.yaml",
            "services:\n  bot:\n    privileged: true # why\n    prompt: |\n      a: b\n    volumes:\n    - /:/host\n    - a:/a\n    env:\n      - name: A\n        value: \"1\"\n    user: root\n",
        ),
        (
            "chart/templates/pod.yaml",
            "spec:\n  {{- if .Values.a }}\n  hostNetwork: {{ .Values.host }}\n  {{- end }}\n",
        ),
        (
            "config.toml",
            "text = \"\"\"\na = b\n\"\"\"\n[tools.shell]\nallow = [\n  \"ls\", # safe\n  \"cat\",\n]\ntimeout = 30\n",
        ),
        (
            "settings.json",
            "{\n  // \"a\": 1\n  \"mcp\": {\"trust\": true, \"args\": [\"-y\", \"a\\\"b\"]},\n  \"limit\": null\n}\n",
        ),
    ]);
    insta::assert_snapshot!(transcript(&toolbox, &[(Tool::ListDefaults, json!({}))]));
}

#[test]
fn a_syntax_error_spares_the_rest_of_the_file() {
    let toolbox = toolbox(&[(
        "a.py",
        "def broken():\n    x = = 1\n\ndef whole(limit=3):\n    pass\n",
    )]);
    let found = toolbox
        .call(Tool::ListDefaults, &json!({"pattern": "limit"}))
        .unwrap();
    assert!(found.contains("@ whole\n4 param limit = 3"), "{found}");
}
