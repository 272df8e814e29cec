// One card for each agent CLI: the doctor's result, and the few settings that are safe to change from a page.

import { StateDot } from "@deepseek-ai/dsh-client-ui-primitives";
import { type ReactNode, useState } from "react";

import type { RouteInfo } from "../../napi/generated/config.ts";
import type { Diagnosis } from "../../napi/generated/status.ts";
import { markOf } from "../brands/marks.tsx";
import { ErrorText, SmallButton } from "../controls.tsx";
import { problemLine, useAction, usePage, wordsOf } from "../page.ts";
import { Checkbox, FormFrame, SelectField } from "./fields.tsx";
import { entriesAt, type Form, textOf, useForm } from "./form.ts";
import { useKept } from "./kept.ts";
import type { TabProps } from "./SettingsSection.tsx";

export function Agents(props: TabProps): ReactNode {
  const { t } = usePage();
  const { routes } = props.settings;
  return (
    <>
      <p className="sv-hint">{t("agents.intro")}</p>
      <ul className="sv-cards">
        {routes.map((route) => (
          <AgentCard key={route.id} {...props} route={route} />
        ))}
      </ul>
      {routes.length === 0 && <p className="sv-empty">{t("agents.empty")}</p>}
    </>
  );
}

function AgentCard(props: TabProps & { route: RouteInfo }): ReactNode {
  const { route } = props;
  const { call, say, t } = usePage();
  const doctor = useAction();
  const [diagnosis, setDiagnosis] = useState<Diagnosis>();
  const [editing, setEditing] = useKept(`editing ${route.id}`, false);
  const editId = `sv-agent-${route.id}`;

  function close(): void {
    setEditing(false);
    document.getElementById(editId)?.focus();
  }

  return (
    <li data-agent={route.id}>
      <div className="sv-card-head">
        <div className="sv-line sv-wrap">
          <h4 className="sv-clip" {...markOf({ ...route, external: true })}>
            {route.name}
          </h4>
          {route.name !== route.id && <span className="sv-tag">{route.id}</span>}
          {!route.enabled && <span className="sv-tag">{t("agents.disabled")}</span>}
        </div>
        <div className="sv-line">
          <SmallButton
            inactive={doctor.busy}
            onClick={() => doctor.run(() => call("doctor", { route: route.id }).then(setDiagnosis))}
          >
            {t(doctor.busy ? "agents.checking" : "agents.check")}
          </SmallButton>
          <SmallButton id={editId} aria-expanded={editing} onClick={() => setEditing(!editing)}>
            {t("agents.edit")}
          </SmallButton>
        </div>
      </div>
      <p className="sv-hint">
        {t("agents.summary", {
          model: route.defaultModel ?? t("agents.ownModel"),
          mode: route.permissionMode ?? t("agents.followSession"),
        })}
      </p>
      <ErrorText>
        {[...route.problems.map((problem) => problemLine(say, problem)), doctor.error].filter(Boolean).join("\n")}
      </ErrorText>
      {diagnosis && <Findings {...diagnosis} />}
      {editing && <AgentForm {...props} onClose={close} />}
    </li>
  );
}

function Findings({ found, version, answers, confined, unconfined, problem, problemZh, fix, fixZh }: Diagnosis): ReactNode {
  const { say, t } = usePage();
  const facts = [
    t(found ? "doctor.found" : "doctor.missing"),
    version,
    answers !== null && t(answers ? "doctor.answers" : "doctor.silent"),
  ];
  return (
    <output className="sv-note sv-findings">
      <span className="sv-line">
        <StateDot state={problem ? "error" : confined && !unconfined ? "done" : "warning"} />
        {facts.filter(Boolean).join(" · ")}
      </span>
      {unconfined && <span className="sv-hint">{say(unconfined)}</span>}
      {problem && <span className="sv-error">{say(wordsOf(problem, problemZh))}</span>}
      {fix && <span className="sv-hint">{t("doctor.fix", { fix: say(wordsOf(fix, fixZh)) })}</span>}
    </output>
  );
}

function AgentForm({ route, section, writable, edit, onClose }: TabProps & { route: RouteInfo; onClose(): void }): ReactNode {
  const { t } = usePage();
  const form = useForm(
    `agent ${route.id}`,
    entriesAt(section, "agents").get(route.id),
    ["enabled", "defaultModel", "permissionMode", "mcpServers"],
    edit,
  );
  const modes = route.permissionModes.map((id) => ({ id, name: id }));
  return (
    <FormFrame
      form={form}
      label={route.name}
      writable={writable}
      onSave={() => form.save(["agents", route.id], [], onClose)}
      onCancel={onClose}
    >
      <Checkbox
        label={t("agents.enabled")}
        checked={(form.get("enabled") ?? route.enabled) === true}
        onChange={(enabled) => form.set({ enabled })}
      />
      <ErrorText>{form.errorOf("enabled")}</ErrorText>
      <div className="sv-columns">
        <SelectField
          form={form}
          field="defaultModel"
          label={t("agents.model")}
          options={route.models.slice(1)}
          unset={t("agents.asConfigured")}
          open
        />
        <SelectField
          form={form}
          field="permissionMode"
          label={t("agents.mode")}
          hint={t("agents.modeHint")}
          options={modes}
          unset={t("agents.asConfigured")}
        />
      </div>
      <ServersField form={form} route={route} />
    </FormFrame>
  );
}

function ServersField({ form, route }: { form: Form; route: RouteInfo }): ReactNode {
  const { t } = usePage();
  const stored = form.get("mcpServers");
  const chosen = Array.isArray(stored) ? stored.map(textOf) : route.mcpServers;
  // A server that is gone stays in the list until it is taken off.
  const names = [...new Set([...route.knownMcpServers, ...chosen])];
  const choose = (name: string, isOn: boolean) =>
    form.set({ mcpServers: names.filter((other) => (other === name ? isOn : chosen.includes(other))) });
  if (names.length === 0) return null;
  return (
    <div className="sv-field" role="group" aria-label={t("agents.servers")}>
      <span className="sv-label">{t("agents.servers")}</span>
      {names.map((name) => (
        <Checkbox key={name} label={name} checked={chosen.includes(name)} onChange={(isOn) => choose(name, isOn)} />
      ))}
      <p className="sv-hint">{t("agents.serversHint")}</p>
      <ErrorText>{form.errorOf("mcpServers")}</ErrorText>
    </div>
  );
}
