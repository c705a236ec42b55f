import { words } from './language.ts';

export const say = words(
  {
    title: 'Waiting room',
    waiting: 'Waiting',
    admitted: 'Admitted so far',
    lastMinute: 'In the last minute',
    pace: 'Admissions a minute',
    setPace: 'Set pace',
    paceIs: (pace: string) => `The pace is ${pace} a minute. A new one applies at once.`,
    opensAt: (time: string) => `The room opens at ${time}.`,
    early: 'Admission begins when the sale starts.',
    about: 'Those waiting include buyers who have walked away.',
    stalled: 'Nobody is being admitted. Check that an instance runs the role scheduler.',
    removed: 'Somebody has removed this sale’s room.',
  },
  {
    title: '等候室',
    waiting: '等候人数',
    admitted: '累计放行',
    lastMinute: '最近一分钟放行',
    pace: '每分钟放行人数',
    setPace: '调整速度',
    paceIs: (pace) => `当前每分钟放行 ${pace} 人，调整后立即生效。`,
    opensAt: (time) => `等候室将于 ${time} 开放。`,
    early: '活动开始后才会放行。',
    about: '等候人数包含已经离开的买家。',
    stalled: '目前没有放行任何人。请检查是否有实例在运行 scheduler 角色。',
    removed: '此活动的等候室已被他人移除。',
  },
);
